import json
import os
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
from tests.modelling.support import segment, write_features


@pytest.fixture
def run(make_run):
    run = make_run(features={"horizons": [12]}, sampling={"fractions": [1]})
    write_features(run, MixedBank(300).features)
    segment(run, evidence=False)
    return run


def test_a_new_process_gives_the_same_labels(run):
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
    subprocess.run([sys.executable, "-c", script], cwd=run.folder, env=environment, check=True)


def test_the_documented_steps_give_the_same_labels(run):
    model = json.loads((run.folder / "model.json").read_text())
    arrays = dict(np.load(run.folder / "model.npz"))
    features = pd.read_parquet(run.features(12))
    transforms = {"log": np.log1p, "sqrt": np.sqrt}
    values = np.column_stack(
        [
            transforms[c["transform"]](features[f"{c['feature']}_L12M"].clip(0) / c["knee"])
            for c in model["columns"]
        ]
    )
    z = ((values - arrays["offset"]) / arrays["scale"]).clip(-model["clip"], model["clip"])
    distances = cdist(z @ arrays["projection"] @ arrays["metric"], arrays["centres"])
    published = pd.read_parquet(run.folder / "labels.parquet")["segment"]
    assert arrays["centre_segments"][distances.argmin(axis=1)].tolist() == published.tolist()


def test_a_newer_format_is_refused(run):
    path = run.folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(BanksomError, match="newer banksom"):
        load_model(path)


@pytest.mark.parametrize("damage", ["missing", "cut off", "changed", "pickled"])
def test_damaged_arrays_are_refused(run, damage):
    path = run.folder / "model.npz"
    arrays = dict(np.load(path))
    if damage == "missing":
        path.unlink()
    elif damage == "cut off":
        path.write_bytes(path.read_bytes()[:500])
    else:
        centres = arrays["centres"] + 1 if damage == "changed" else np.array([{}])
        np.savez(path, **arrays | {"centres": centres})
    with pytest.raises(BanksomError, match="missing or damaged"):
        load_model(run.folder / "model.json")
