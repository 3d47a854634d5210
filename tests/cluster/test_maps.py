"""What holds for every kind of map."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from banksom.cluster import GHSOM, GSOM, SOM, SOMWard
from banksom.cluster.ward import cut, ward_linkage

MAPS = {
    "batch": SOM(6, 4, 8),
    "online": SOM(6, 4, 8, mode="online"),
    "growing": GSOM(rounds=2),
    "hierarchical": GHSOM(rounds=2, max_units=80),
}
every_map = pytest.mark.parametrize("som", MAPS.values(), ids=MAPS)


def fit(som, X, **options):
    return clone(som).set_params(**options).fit(X)


def blobs(n=600):
    truth = np.arange(n) % 3
    noise = np.random.default_rng(0).normal(size=(n, 4))
    return noise + 8 * np.array([[0, 0, 1, 1], [1, 0, 0, 2], [2, 1, 2, 0]])[truth], truth


def agreement(som, X, truth):
    used = np.flatnonzero(som.hits_)
    clusters = cut(ward_linkage(som.codebook_[used], som.hits_[used]), 3)
    return adjusted_rand_score(truth, clusters[used.searchsorted(som.predict(X))])


@pytest.mark.parametrize(
    "estimator",
    [
        SOM(3, 2, 3),
        SOM(3, 2, 1, mode="online", init="linear"),
        GSOM(rounds=1, max_units=6),
        GHSOM(rounds=1, max_units=9),
        SOMWard(2, epochs=10),
    ],
    ids=repr,
)
def test_scikit_learns_checks_pass(estimator):
    check_estimator(estimator, on_skip=None)


@every_map
def test_blobs_are_found(som):
    X, truth = blobs()
    som = fit(som, X)
    assert agreement(som, X, truth) == 1
    np.testing.assert_array_equal(som.labels_, cdist(X, som.codebook_).argmin(axis=1))
    np.testing.assert_array_equal(som.hits_, np.bincount(som.labels_, minlength=len(som.hits_)))


@every_map
def test_only_the_seed_changes_the_map(som):
    X = blobs(5000)[0]
    X[::9, 1] = np.nan
    order = np.random.default_rng(1).permutation(len(X))
    np.random.seed(1)
    first = fit(som, X, n_threads=1)
    assert np.random.random() == np.random.RandomState(1).random()
    np.random.seed(2)
    second = fit(som, X[order], n_threads=2)
    np.testing.assert_array_equal(first.codebook_, second.codebook_)
    np.testing.assert_array_equal(first.labels_[order], second.labels_)
    assert not np.array_equal(first.codebook_, fit(som, X, random_state=1).codebook_)


@every_map
@pytest.mark.parametrize(
    ("metric", "scipy_name"),
    [
        ("sqeuclidean", "sqeuclidean"),
        ("manhattan", "cityblock"),
        ("maximum", "chebyshev"),
        ("mahalanobis", "mahalanobis"),
    ],
)
def test_best_units_and_errors_follow_the_metric(som, metric, scipy_name):
    X = blobs(300)[0]
    som = fit(som, X, metric=metric)
    extra = {"VI": np.linalg.inv(np.cov(X.T))} if metric == "mahalanobis" else {}
    distances = cdist(X, som.codebook_, scipy_name, **extra)
    np.testing.assert_allclose(distances[np.arange(len(X)), som.predict(X)], distances.min(axis=1))
    assert som.quantization_error(X) == pytest.approx(distances.min(axis=1).mean())


@every_map
def test_a_weight_of_zero_hides_a_noisy_column(som):
    X, truth = blobs()
    X[:, 0] = np.random.default_rng(1).normal(0, 1000, len(X))
    weights = np.array([0, 1, 4, 1])
    weighted = fit(som, X, feature_weights=weights)
    expected = cdist(X, weighted.codebook_, w=weights).argmin(axis=1)
    np.testing.assert_array_equal(weighted.labels_, expected)

    def mixed_units(labels):
        return len(set(zip(labels, truth, strict=True))) - len(set(labels))

    assert mixed_units(weighted.labels_) == 0
    assert mixed_units(fit(som, X).labels_) > 10


@every_map
def test_missing_values_are_left_out_of_the_comparison(som):
    X, truth = blobs()
    X[np.arange(0, 600, 2), np.random.default_rng(1).integers(4, size=300)] = np.nan
    som = fit(som, X)
    expected = np.nansum((X[:, None] - som.codebook_) ** 2, axis=2).argmin(axis=1)
    np.testing.assert_array_equal(som.labels_, expected)
    assert agreement(som, X, truth) > 0.98
    assert som.predict([[np.nan] * 4]) == som.predict([np.nanmean(X, axis=0)])


@every_map
@pytest.mark.parametrize("X", [[[1.0, 2.0]], [[3.0, -0.087]] * 50, [[0, np.nan], [1, np.nan]]])
def test_degenerate_tables_give_a_finite_map(som, X):
    som = fit(som, X)
    assert np.isfinite(som.codebook_).all()
    assert som.hits_.sum() == len(X)


def test_importing_a_map_loads_neither_other_methods_nor_the_pipeline():
    code = "import sys; from banksom.cluster import SOM; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "banksom.cluster.som" in loaded
    assert not {"banksom.cluster.gsom", "prefect", "great_expectations", "duckdb"} & set(loaded)
