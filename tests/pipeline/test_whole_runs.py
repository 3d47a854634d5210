import json
import re
import tomllib

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from banksom.errors import BanksomError, MissingMonthError
from banksom.months import Month
from banksom.settings import load_settings
from banksom.settings.features import Eligibility
from banksom.workspace import Workspace
from tests.commands import banksom
from tests.support import compute_features


@pytest.fixture
def segment(prefect_server, tmp_path):
    from banksom.flows.segmentation import segment_clients

    def segment(settings, month, **sections):
        settings = settings.model_copy(update=sections)
        return segment_clients(settings, Workspace(tmp_path / "workspace"), Month.parse(month))

    return segment


def test_berka_from_the_command_line(prefect_server, public_data, tmp_path):
    config = public_data / "berka" / "banksom.toml"
    done = banksom("run", "--config", config, "--as-of", "1994-02", "--workspace", tmp_path)
    results = tmp_path / "results" / "1994-02"
    assert "742" in done.stdout and "1,197" in done.stdout

    labels = pd.read_parquet(results / "labels.parquet")
    expected = pd.read_csv(public_data / "berka" / "expected_1994-02.csv", dtype=str)
    segmented = labels.dropna(subset="segment")
    assert len(labels) == 1197 and set(segmented["client_id"]) == set(expected["client_id"])
    assert set(segmented["segment"]) == {1, 2, 3, 4, 5}

    fits = pd.read_parquet(results / "fit_labels.parquet")
    stability = pd.read_csv(results / "stability.csv")
    assert len(stability) == 36
    for pair in stability.itertuples():
        expected_index = adjusted_rand_score(fits[pair.a], fits[pair.b])
        assert pair.adjusted_rand == pytest.approx(expected_index, abs=1e-6)

    manifest = json.loads((results / "manifest.json").read_text())
    assert manifest["rows"]["read"] == 42_945
    assert list(manifest["absent_features"]) == ["Quality_Banking"]


def test_when_nobody_passes_the_suggested_thresholds_work(segment, public_data, make_run):
    settings = load_settings(public_data / "berka" / "banksom.toml")
    with pytest.raises(BanksomError, match="nobody passes") as failure:
        segment(settings, "1994-02", eligibility=Eligibility())
    assert re.search(r"1,197 +Clients in the window", str(failure.value))

    rule, promised = re.findall(r"(months = .*?) +\(([\d,]+) pass\)", str(failure.value))[0]
    eligibility = tomllib.loads(rule.replace(", ", "\n"))
    run = make_run("1994-02", source=settings.source, eligibility=eligibility)
    assert len(compute_features(run)[1].client_ids()) == int(promised.replace(",", "")) > 0


def test_a_missing_month_is_named(segment, small_bank, tmp_path):
    files = sorted((small_bank.config.parent / "transactions").iterdir())
    without_may = load_settings(small_bank.config, files[:4] + files[5:])
    with pytest.raises(MissingMonthError, match="no rows for 2025-05"):
        segment(without_may, "2025-06")
    with pytest.raises(BanksomError, match=r"no rows for 2024-12 .* to 2 or less"):
        segment(without_may, "2025-02")
    assert not list((tmp_path / "workspace" / "results").iterdir())
