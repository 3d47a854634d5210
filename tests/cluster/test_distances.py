import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from banksom.cluster import CLARA, DIANA, PAM, Agglomerative
from banksom.cluster.distances import Distance
from tests import r_values

NAN = np.nan


def all_pairs(X, metric, weights=None):
    distance = Distance.fit(np.array(X, float), metric, weights)
    rows = distance.embed(np.array(X, float))
    condensed = distance.condensed(rows)
    assert squareform(condensed) == pytest.approx(distance.between(rows, rows))
    return condensed


@pytest.mark.parametrize(
    ("metric", "plain", "weighted", "with_gap"),
    [
        ("euclidean", 13, 52**0.5, (25 * 3 / 2) ** 0.5),
        ("sqeuclidean", 169, 4 * 9 + 16, 25 * 3 / 2),
        ("manhattan", 19, 4 * 3 + 4, 7 * 3 / 2),
        ("maximum", 12, 4 * 3, 4),
    ],
)
def test_by_hand(metric, plain, weighted, with_gap):
    assert all_pairs([[0, 0, 0], [3, 4, 12]], metric) == pytest.approx(plain)
    assert all_pairs([[0, 0, 0], [3, 4, 12]], metric, [4, 1, 0]) == pytest.approx(weighted)
    assert all_pairs([[0, 0, 0], [3, 4, NAN]], metric) == pytest.approx(with_gap)


def test_rows_that_share_no_column_are_compared_with_the_means_filled_in():
    assert all_pairs([[0, NAN], [NAN, 0], [6, 8]], "euclidean")[0] == pytest.approx(5)


def test_mahalanobis_ignores_units_and_redundant_columns():
    X = r_values.rows("iris")[:30]
    padded = np.column_stack([X * [1e9, 1, 1e-6, 1], X[:, 0] + X[:, 1], np.ones(30)])
    assert all_pairs(padded, "mahalanobis") == pytest.approx(pdist(X, "mahalanobis"))


def test_closest_is_the_same_on_the_fast_path(monkeypatch):
    monkeypatch.setattr("banksom.cluster.distances.WORTH_COMPILING", 0)
    rng = np.random.default_rng(0)
    rows, others = rng.normal(size=(50, 3)), rng.normal(size=(200, 3))
    rows[::7, 1] = NAN
    distance = Distance.fit(others, "euclidean")
    index, least = distance.closest(rows, others)
    assert (index == distance.between(rows, others).argmin(axis=1)).all()
    assert least == pytest.approx(distance.between(rows, others).min(axis=1))


@pytest.mark.parametrize("estimator", [PAM, CLARA, DIANA, Agglomerative])
def test_estimators_take_weights_and_gaps(estimator):
    rng = np.random.default_rng(0)
    truth = np.arange(60) % 2
    X = rng.normal(size=(60, 4)) * [1, 1, 1, 100] + 12 * truth[:, None]
    X[np.arange(30), rng.integers(3, size=30)] = NAN
    assert not r_values.same_partition(estimator(2).fit_predict(X), truth)
    fitted = estimator(2, feature_weights=[1, 1, 1, 0]).fit(X)
    assert r_values.same_partition(fitted.labels_, truth)
    assert list(fitted.predict([[NAN, 0, NAN, 5], [12, NAN, 12, NAN]])) == [0, 1]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (PAM(2, metric="cosine"), "one of euclidean"),
        (PAM(2, feature_weights=[1, -1]), "weight of 0 or more"),
        (PAM(2, metric="mahalanobis", feature_weights=[1, 2]), "undoes weights"),
        (Agglomerative(2, metric="manhattan"), "ward linkage needs Euclidean"),
    ],
)
def test_senseless_choices_are_refused(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(r_values.rows("ruspini"))
