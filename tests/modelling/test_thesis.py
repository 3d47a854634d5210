import numpy as np
import pandas as pd
import pytest

from banksom.catalogue import STANDARD
from banksom.modelling import thesis
from banksom.modelling.outliers import box_plot_limits, is_outlier
from tests.modelling.mixed_bank import MixedBank


def test_seven_flags_make_127_columns():
    assert len(thesis.candidate_columns(list(STANDARD.values()))) == 127


def test_logs_all_but_shares_then_scales_from_0_to_1():
    sample = pd.DataFrame(
        {"Avg_Dep_Bal": [-5, np.e - 1, np.e**4 - 1, np.e - 1], "CW_Perc": [0.3, 0.6, 0.3, 0.2]}
    )
    preparation, dropped = thesis.prepare(sample, STANDARD, 12)
    assert dropped == {}
    expected = [[0, 0.25], [0.25, 1], [1, 0.25], [0.25, 0]]
    np.testing.assert_allclose(preparation.apply(sample), expected, atol=1e-6)


def test_constant_columns_are_dropped_and_named():
    sample = pd.DataFrame({"Val_CW": 0.0, "Avg_Dep_Bal": -0.087, "Ave_Ct": [1.0, 2, 3]})
    preparation, dropped = thesis.prepare(sample, STANDARD, 12)
    assert dropped == {"Val_CW": "constant", "Avg_Dep_Bal": "constant"}
    assert np.isfinite(preparation.apply(sample)).all()


@pytest.mark.parametrize(("users", "is_sparse"), [(24, True), (25, False)])
def test_a_sparse_channel_goes_whole_and_its_flag_stays(users, is_sparse):
    uses = (np.arange(100) < users).astype(float)
    sample = pd.DataFrame({"Num_SO": 3 * uses, "Val_SO": 90 * uses, "Time_Since_SO": 1 - uses})
    _, dropped = thesis.prepare(sample, STANDARD, 12)
    sparse = {name for name, reason in dropped.items() if reason.startswith("sparse")}
    assert sparse == (set(sample) if is_sparse else set())
    assert "Flag_SO" not in dropped or not is_sparse


def test_of_a_close_pair_the_one_closer_to_the_rest_goes():
    a, b = np.random.default_rng(0).random((2, 2000))
    sample = pd.DataFrame({"CW_Perc": (a + 0.6 * b) / 2, "DO_Perc": a, "POS_Perc": b})
    preparation, dropped = thesis.prepare(sample, STANDARD, 12)
    assert preparation.features == ["DO_Perc", "POS_Perc"]
    assert dropped["CW_Perc"].startswith("correlated with DO_Perc")


def test_no_close_pair_is_left_in_a_bank():
    sample = MixedBank(500).features(3)
    matrix = thesis.prepare(sample, STANDARD, 12)[0].apply(sample)
    assert 20 < matrix.shape[1] < 60
    assert np.abs(np.corrcoef(matrix.T) - np.eye(matrix.shape[1])).max() <= 0.7


@pytest.mark.parametrize(("clients", "units"), [(173_517, 1446), (3000, 50), (60, 30), (12, 6)])
def test_units(clients, units):
    assert thesis.count_units(clients, 5) == units


def test_the_sides_follow_the_uncentred_eigenvalues():
    points = np.tile(np.float32([[17.66**0.5, 1], [17.66**0.5, -1]]), (2000, 1))
    assert thesis.grid_shape(points, 1431) == (159, 9)


def totals(logs):
    return pd.DataFrame({"Val_Ct_Tran": np.expm1(logs), "Num_Ct_Tran": [1.0] * len(logs)})


def test_far_fences_skip_a_feature_whose_quartiles_coincide():
    sample = totals([*np.linspace(9, 11, 998), 5, 15])
    sample.loc[0, "Num_Ct_Tran"] = 1e6
    limits = box_plot_limits(sample)
    assert list(limits) == ["Val_Ct_Tran"]
    assert np.log1p(limits["Val_Ct_Tran"].max) == pytest.approx(13.5, abs=0.02)
    assert np.flatnonzero(is_outlier(sample, limits)).tolist() == [998, 999]


@pytest.mark.parametrize(("tail", "left_out"), [(np.linspace(20, 25, 50), 10), ([20] * 50, 0)])
def test_at_most_one_in_a_hundred_is_left_out(tail, left_out):
    sample = totals([*np.linspace(9, 11, 950), *tail])
    outside = is_outlier(sample, box_plot_limits(sample))
    assert np.flatnonzero(outside).tolist() == list(range(1000 - left_out, 1000))
