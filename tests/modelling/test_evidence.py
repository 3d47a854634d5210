"""How far the default recipe's segments hold, and whether the run says so truly."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

from banksom.catalogue import STANDARD
from banksom.modelling.k_evidence import best_k
from banksom.modelling.support import LEAST_SEPARATION, kmeans_separation
from banksom.settings import Settings, load_settings
from tests.modelling.mixed_bank import MixedBank
from tests.stages import ONE_FIT, segment, segment_run
from tests.support import compute_features

ONE_HORIZON = {"features": {"horizons": [12]}}


@pytest.fixture
def run(tmp_path):
    return partial(segment, tmp_path)


def test_overlapping_personas_hold_and_confident_clients_hold_best(run):
    bank = MixedBank(10_000, seed=3)
    result = run(bank.features)
    labels, by_fit = result.labels, result.by_fit
    assert adjusted_rand_score(bank.personas, labels["segment"]) > 0.6

    agreeing = 0
    for fit in by_fit:
        shared = pd.crosstab(by_fit[fit], labels["segment"])
        match = linear_sum_assignment(shared, maximize=True)[1] + 1
        agreeing += match[by_fit[fit] - 1] == labels["segment"]
    by_confidence = agreeing.groupby(pd.cut(labels["confidence"], [0, 0.6, 0.8, 0.95, 1])).mean()
    assert by_confidence.is_monotonic_increasing
    assert by_confidence.iloc[-1] - by_confidence.iloc[0] > 2

    first = labels["segment"] == 1
    best = [
        max((first & (x == n)).sum() / (first | (x == n)).sum() for n in range(1, 6))
        for _, x in by_fit.drop(columns="12M_SAMP1").items()
    ]
    assert result.manifest.segments[0].jaccard == pytest.approx(np.mean(best))


def test_berka_holds_and_is_supported(make_run, public_data):
    settings = load_settings(public_data / "berka" / "banksom.toml")
    run = make_run("1994-02", **{name: getattr(settings, name) for name in Settings.model_fields})
    manifest = segment_run(run, *compute_features(run)).manifest
    assert manifest.recipe_choice.chosen == "kmeans"
    assert manifest.stability.between_halves >= 0.83
    assert manifest.stability.between_samples >= 0.8
    assert manifest.stability.between_horizons >= 0.65
    assert manifest.support.supported
    assert manifest.k_choice.candidates == list(range(2, 11))
    assert "supported" not in manifest.k_choice.model_dump()


def test_a_bank_without_personas_is_said_to_have_no_segments(run):
    result = run(MixedBank(1500, separation=0).features, model={"k": 2}, **ONE_FIT)
    assert "The segments are not supported by the data" in result.summary


def test_one_long_cloud_is_no_structure_and_two_clouds_are():
    rng = np.random.default_rng(0)
    logs = 8 + rng.normal(size=(1000, 1)) + 0.3 * rng.normal(size=(1000, 4))
    columns = ["Val_CW", "Val_POS", "Val_App", "Val_DO"]

    def separation():
        return kmeans_separation(pd.DataFrame(np.exp(logs), columns=columns), STANDARD, 12, 0)

    assert separation() < LEAST_SEPARATION
    logs[:500, :2] += 4
    assert separation() > LEAST_SEPARATION


@pytest.mark.parametrize("shares", [(0.4, 0.3, 0.3), (0.2, 0.2, 0.2, 0.2, 0.2)])
def test_auto_finds_the_number_of_personas(run, shares):
    bank = MixedBank(900, seed=3, shares=shares, separation=2)
    result = run(bank.features, model={"k": "auto", "k_range": [2, 7]}, **ONE_HORIZON)
    assert result.segments.max() == len(shares) == result.manifest.k_choice.chosen


def test_an_unstable_k_loses_and_a_standing_k_is_not_dropped_lightly():
    evidence = {
        "candidates": [2, 3, 4, 5],
        "votes": [9, 6, 5, 1],
        "stability": {"ks": [2, 3, 4, 5], "values": [0.5, 0.9, 0.9, 0.9]},
    }
    assert [best_k(evidence, standing)[0] for standing in (0, 2, 4, 5)] == [3, 3, 4, 3]


@pytest.mark.parametrize(
    "model",
    [
        {"method": "pam"},
        {"method": "gmm", "map": "online"},
        {"method": "ward", "map": "growing", "recipe": "thesis"},
        {"map": "growing"},
    ],
    ids=str,
)
def test_other_methods_and_maps_find_clear_personas(run, model):
    bank = MixedBank(600, shares=(0.4, 0.3, 0.3), separation=2.5)
    result = run(bank.features, model={"k": 3, **model}, **ONE_FIT)
    assert adjusted_rand_score(bank.personas, result.segments) > 0.8


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        ({"k": 1}, "from 2 to 30"),
        ({"k": "Auto"}, "auto"),
        ({"k_range": [5, 3]}, "fewest"),
        ({"method": "single"}, "kmeans, pam"),
        ({"horizon": 9}, "features.horizons"),
        ({"outlier_limits": {"Val_CW_L3M": {"max": 1}}}, "Val_Ct_Tran_L3M"),
    ],
)
def test_settings_that_cannot_work_are_refused(model, fault):
    with pytest.raises(ValueError, match=fault):
        Settings.model_validate({"model": model})
