from dataclasses import replace

import numpy as np
import pytest

from banksom.catalogue import STANDARD
from banksom.modelling.fitting import clean, train_model
from banksom.modelling.samples import Fit
from banksom.months import Month
from banksom.settings import Settings
from banksom.settings.model import Drift
from banksom.tracking.drift import measure_drift, population_stability, take_baseline
from tests.modelling.mixed_bank import MixedBank

SAMPLE = MixedBank(2000, separation=2).features(12).astype("float32")


@pytest.fixture(scope="module")
def model():
    settings, fit = Settings(), Fit(12, 1, 5)
    return train_model(
        settings, Month.parse("2025-12"), fit, clean(settings, STANDARD, fit, SAMPLE)
    )


def exceeded(model, sample, fresh=()):
    report = measure_drift(model, take_baseline(model, SAMPLE), sample, list(fresh), Drift())
    return {measure.measure for measure in report.measures if measure.exceeded}


def test_the_index_worked_by_hand():
    index = population_stability(np.array([20_000, 80_000, 0]), np.array([25_000, 75_000, 0]))
    assert index == pytest.approx(0.05 * np.log(25 / 20) + 0.05 * np.log(80 / 75), rel=1e-3)


def test_other_clients_of_the_same_bank_are_no_drift(model):
    for size in (30, 300):
        assert not exceeded(model, SAMPLE.sample(size, random_state=size))


def test_one_feature_may_move_but_three_may_not(model):
    totals = ["Val_Ct_Tran", "Ave_Ct", "Avg_Dep_Bal"]
    assert not exceeded(model, SAMPLE.assign(Val_Ct_Tran=SAMPLE["Val_Ct_Tran"] * 5))
    assert "features" in exceeded(model, SAMPLE.assign(**{x: SAMPLE[x] * 5 for x in totals}))


def test_a_new_kind_of_client_is_far_from_the_model(model):
    far = SAMPLE.copy()
    amounts = [name for name in SAMPLE if name.startswith(("Val_", "Num_", "Ave_"))]
    far.loc[far.index[:1000], amounts] = SAMPLE[amounts].max().to_numpy()
    assert "distance" in exceeded(model, far)


def test_a_model_that_the_fresh_fits_outvote_has_drifted(model):
    assert not exceeded(model, SAMPLE, [model, model])
    merged = replace(model, cut=replace(model.cut, clusters=model.cut.clusters.clip(max=2)))
    assert exceeded(model, SAMPLE, [merged, merged]) == {"agreement"}
    assert not exceeded(model, SAMPLE, [model, merged])
