import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from banksom.errors import BanksomError
from banksom.modelling.storage import load_model
from tests.modelling.mixed_bank import MixedBank
from tests.stages import ONE_FIT, segment


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    features = MixedBank(300, separation=2).features(12)
    features["Months_As_Client"] = 3 + np.arange(300) % 20
    return segment(tmp_path_factory.mktemp("workspace"), features, **ONE_FIT).folder


@pytest.fixture
def results(published, tmp_path):
    return shutil.copytree(published, tmp_path / "results")


def test_a_new_process_gives_the_same_labels(results):
    script = """
from pathlib import Path
import pandas as pd
from banksom.catalogue import feature_name
from banksom.modelling.storage import load_model

features = pd.read_parquet("features_l12m.parquet").rename(columns=feature_name)
segments = load_model(Path("model.json")).predict(features)
assert segments.tolist() == pd.read_parquet("labels.parquet")["segment"].tolist()
"""
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    subprocess.run([sys.executable, "-c", script], cwd=results, env=environment, check=True)


def test_the_documented_steps_give_the_same_labels(results):
    model = json.loads((results / "model.json").read_text())
    arrays = dict(np.load(results / "model.npz"))
    features = pd.read_parquet(results / "features_l12m.parquet")
    transforms = {"log": np.log1p, "sqrt": np.sqrt}
    columns = []
    for c in model["columns"]:
        value = features[f"{c['feature']}_L12M"].clip(0)
        if "window" in c:
            value *= c["window"] / features["Months_As_Client_L12M"].clip(1, c["window"])
        columns.append(transforms[c["transform"]](value.clip(None, c.get("ceiling")) / c["knee"]))
    values = np.column_stack(columns)
    z = ((values - arrays["offset"]) / arrays["scale"]).clip(-model["clip"], model["clip"])
    distances = cdist(z @ arrays["projection"] @ arrays["metric"], arrays["centres"])
    published = pd.read_parquet(results / "labels.parquet")["segment"]
    assert arrays["centre_segments"][distances.argmin(axis=1)].tolist() == published.tolist()


def test_a_newer_format_is_refused(results):
    path = results / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(BanksomError, match="newer banksom"):
        load_model(path)


@pytest.mark.parametrize("damage", ["missing", "cut off", "changed", "pickled"])
def test_damaged_arrays_are_refused(results, damage):
    path = results / "model.npz"
    arrays = dict(np.load(path))
    if damage == "missing":
        path.unlink()
    elif damage == "cut off":
        path.write_bytes(path.read_bytes()[:500])
    else:
        centres = arrays["centres"] + 1 if damage == "changed" else np.array([{}])
        np.savez(path, **arrays | {"centres": centres})
    with pytest.raises(BanksomError, match="missing or damaged"):
        load_model(results / "model.json")
