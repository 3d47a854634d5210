import numpy as np
import pandas as pd
import pytest

from banksom.cluster.methods import METHODS
from banksom.errors import BanksomError
from banksom.table import options
from banksom.table.extremes import extreme_rows
from tests import r_values
from tests.cluster.test_two_step import CATEGORICAL, CONTINUOUS, PUBLISHED_BIC
from tests.r_values import same_partition
from tests.table.support import blobs, cluster


@pytest.mark.parametrize("method", METHODS)
def test_mess_does_not_spoil_the_clusters(method, tmp_path):
    frame, truth = blobs()
    frame.loc[[3, 40, 77], "income"] = [1e9, -4e8, 1e300]
    frame.loc[10:30:5, "rate"] = np.nan
    frame.loc[50] = np.nan
    frame = frame.assign(zero=0, flat=-0.087, rare=frame.index % 50 == 7, client_id=frame.index)
    frame = frame.astype({"rare": int}).assign(sparse=frame.age.where(frame.index % 20 == 0))

    labels, summary = cluster(frame, tmp_path, method)

    whole = ~frame.index.isin([3, 40, 50, 77])
    assert list(labels.segment[whole]) == list(truth[whole] + 1)
    assert labels.segment.between(1, 3).all()
    assert list(labels.status[~whole]) == ["outlier", "outlier", "incomplete", "outlier"]
    assert summary["dropped_columns"] == {
        "zero": "constant",
        "flat": "constant",
        "rare": "almost constant",
        "client_id": "an identifier",
        "sparse": "almost empty",
    }
    assert summary["silhouette"] > 0.7


def test_a_scale_decides_which_column_counts(tmp_path):
    wide, side = np.random.default_rng(0).uniform(0, 1000, 100), np.arange(100) % 2
    frame = pd.DataFrame({"wide": wide, "side": side})
    for scale in ("z", "minmax", "none"):
        labels, _ = cluster(frame, tmp_path, k=2, scale=scale)
        assert same_partition(labels.segment, side) == (scale != "none")


def test_twostep_s_noise_gets_no_segment(tmp_path):
    frame, _ = blobs(600)
    frame.loc[5] = [60, 60_000, 0.6]
    labels, summary = cluster(frame, tmp_path, "twostep", noise=0.25, clean=False)
    assert (labels.status[5], summary["rows"]["noise"]) == ("noise", 1)
    assert list(labels.row[labels.segment.isna()]) == [6]


def test_spellings_of_a_category_are_joined_and_signs_are_not(tmp_path):
    kinds = ["Café", "Café", "CAFÉ", "Cafe\u0301.", "< 100", "<  100", "< 100", "> 100"] * 5
    frame = pd.DataFrame({"kind": kinds, "n": 0})
    _, summary = cluster(frame, tmp_path, "twostep")
    assert summary["sizes"] == [20, 15, 5]
    assert "joined in: kind" in summary["notes"][-1]
    assert cluster(frame, tmp_path, "twostep", 6, clean=False)[1]["k"] == 6


def test_columns_may_be_headed_by_years(tmp_path):
    frame, truth = blobs()
    labels, _ = cluster(frame.set_axis([2023, 2024, 2025], axis="columns"), tmp_path)
    assert list(labels.segment) == list(truth + 1)


def test_no_clean_keeps_extreme_rows_and_rare_columns(tmp_path):
    frame, _ = blobs()
    frame.loc[3, "income"] = 1e9
    _, summary = cluster(frame.assign(rare=(frame.index == 3) * 1), tmp_path, clean=False)
    assert (summary["sizes"][-1], summary["dropped_columns"]) == (1, {})


def test_a_small_distant_group_is_not_extreme_but_rows_beyond_it_are():
    X = np.random.default_rng(0).normal(size=(2000, 10))
    X[:70] += 30
    X[-2:, 0] = 1e5
    assert list(np.flatnonzero(extreme_rows(X))) == [1998, 1999]


def test_a_row_can_be_extreme_in_all_columns_together():
    X = np.random.default_rng(0).normal(size=(500, 10))
    X[7] = 5
    assert list(np.flatnonzero(extreme_rows(X))) == [7]


@pytest.mark.parametrize("method", ["kmeans", "ward", "gsom"])
def test_auto_finds_the_three_clusters_of_scenario_a(method, tmp_path):
    frame = r_values.table("scenario_a", "data").drop(columns="class")
    _, summary = cluster(frame, tmp_path, method, None, scale="none")
    assert (summary["k"], summary["supported"]) == (3, True)


def test_unscaled_pam_is_r_s(tmp_path):
    frame = r_values.table("scenario_a", "data").drop(columns="class")
    labels, summary = cluster(frame, tmp_path, "pam", scale="none")
    assert same_partition(labels.segment, r_values.table("scenario_a", "labels").pam)
    assert set(summary["medoid_rows"]) == set(r_values.summary("scenario_a")["pam"]["medoids"])
    assert list(labels.set_index("row").segment[summary["medoid_rows"]]) == [1, 2, 3]


@pytest.mark.parametrize("with_categories", [False, True])
def test_twostep_on_one_gaussian_says_that_there_are_no_clusters(with_categories, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 3)), columns=list("abc"))
    if with_categories:
        frame["kind"] = rng.choice(["x", "y", "z"], 400)
    _, summary = cluster(frame, tmp_path, "twostep", None)
    assert summary["bic"][1] < summary["bic"][0]
    assert not summary["supported"]
    assert "supports no clusters" in summary["verdict"]


def test_german_credit_matches_spss_under_the_default_scaling(public_data, tmp_path):
    frame = pd.read_csv(public_data / "german_credit/credit_labelled.csv")
    _, summary = cluster(
        frame, tmp_path, "twostep", None, columns=CONTINUOUS, categorical=CATEGORICAL
    )
    assert summary["k"] == 3
    assert summary["bic"][0] == pytest.approx(PUBLISHED_BIC[0], abs=5e-4)
    assert summary["bic"][:7] == pytest.approx(PUBLISHED_BIC, rel=0.01)


@pytest.mark.parametrize("method", ["kmeans", "average", "som-ward"])
def test_row_order_does_not_matter(method, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).integers(9, size=(200, 2)), columns=["a", "b"])
    shuffled = frame.sample(frac=1, random_state=1)
    first, second = (cluster(f, tmp_path, method, 4, sample=80)[0] for f in (frame, shuffled))
    assert list(first.segment[shuffled.index]) == list(second.segment)


def test_a_quadratic_method_samples_says_so_and_labels_every_row(tmp_path, monkeypatch):
    monkeypatch.setattr(options, "QUADRATIC_SAMPLE", 200)
    frame, truth = blobs(900)
    labels, summary = cluster(frame, tmp_path, "diana")
    assert list(labels.segment) == list(truth + 1)
    assert "sample of 200 of the 900 rows" in summary["notes"][0]


def test_weights_distances_and_categories_take_effect(tmp_path):
    rng = np.random.default_rng(0)
    a, b = np.arange(120) % 2, np.arange(120) // 60
    frame = pd.DataFrame({"a": a + rng.normal(0, 0.03, 120), "b": b + rng.normal(0, 0.03, 120)})
    for name, truth in {"a": a, "b": b}.items():
        labels, _ = cluster(frame, tmp_path, "pam", 2, weights={name: 4}, distance="manhattan")
        assert same_partition(labels.segment, truth)
    labels, _ = cluster(frame.assign(b=b * 7), tmp_path, k=2, categorical=["B"], weights={"b": 9})
    assert same_partition(labels.segment, b)


def test_mahalanobis_separates_parallel_streaks(tmp_path):
    rng = np.random.default_rng(0)
    along, side = rng.uniform(0, 100, 200), np.arange(200) % 2
    frame = pd.DataFrame({"x": along + side, "y": along - side + rng.normal(0, 0.05, 200)})
    assert not same_partition(cluster(frame, tmp_path, k=2)[0].segment, side)
    assert same_partition(cluster(frame, tmp_path, k=2, distance="mahalanobis")[0].segment, side)


@pytest.mark.parametrize("method", ["kmeans", "gmm", "som-ward"])
def test_fewer_distinct_rows_than_k(method, tmp_path):
    frame = pd.DataFrame(np.eye(3).repeat(40, axis=0), columns=list("abc"))
    with pytest.raises(BanksomError, match=r"3 distinct rows .* too few for 5 clusters"):
        cluster(frame, tmp_path, method, 5)
    assert cluster(frame, tmp_path, method, 3)[1]["sizes"] == [40, 40, 40]
