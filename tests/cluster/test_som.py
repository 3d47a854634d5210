import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from banksom.cluster import SOM
from banksom.cluster.grid import Grid


def plain_batch(X, codes, grid, radii):
    """The batch algorithm as the textbook gives it."""
    for radius in radii:
        best = cdist(X, codes, "sqeuclidean").argmin(axis=1)
        pull = np.exp(-(grid.distances() ** 2) / (2 * radius**2))[:, best]
        codes = pull @ X / pull.sum(axis=1, keepdims=True)
    return codes


def test_one_epoch_by_hand():
    som = SOM(1, 2, 1, init=[[0], [10]], radius=(1, 0)).fit([[0], [2], [10]])
    h = np.exp(-0.5)
    np.testing.assert_allclose(
        som.codebook_.ravel(), [(2 + 10 * h) / (2 + h), (2 * h + 10) / (2 * h + 1)]
    )
    assert list(som.hits_) == [2, 1]
    assert list(som.predict([[-5], [50]])) == [0, 1]


@pytest.mark.parametrize("mean", [0, 1e6])
def test_a_larger_map_equals_the_textbook(mean):
    X = np.random.default_rng(0).normal(mean, [3, 2, 1, 1, 1], size=(4000, 5))
    som = SOM(30, 7, 4, init=X[:210], radius=(5, 1)).fit(X)
    expected = plain_batch(X, X[:210], Grid(30, 7), [5, 4, 3, 2])
    np.testing.assert_allclose(som.codebook_, expected, rtol=0, atol=1e-7)


def test_threads_change_nothing():
    X = np.random.default_rng(0).random((40_000, 4))
    one, many = (SOM(20, 8, 3, n_threads=n).fit(X) for n in (1, 3))
    np.testing.assert_array_equal(one.codebook_, many.codebook_)
    np.testing.assert_array_equal(one.labels_, many.labels_)


@pytest.mark.parametrize(("rows", "cols"), [(11, 7), (7, 11)])
def test_topographic_error_on_maps_that_are_not_square(rows, cols):
    rng = np.random.default_rng(0)
    nodes = Grid(rows, cols).positions
    X = nodes + rng.uniform(-0.1, 0.1, nodes.shape)
    assert SOM(rows, cols, 0, init=nodes).fit(X).topographic_error(X) == 0
    assert SOM(rows, cols, 0, init=rng.permutation(nodes)).fit(X).topographic_error(X) > 0.7


def test_both_errors_by_hand():
    X = [[0.25], [0.75], [4.0], [7.0]]
    som = SOM(1, 3, 0, init=[[0], [5], [1]]).fit(X)
    assert som.quantization_error(X) == (0.25 + 0.25 + 1 + 2) / 4
    assert som.topographic_error(X) == 0.5


def test_quantization_error_of_a_million_rows_needs_little_memory():
    X = np.random.default_rng(0).random((1_000_000, 10), np.float32)
    som = SOM(20, 20, 2, n_threads=2).fit(X[:5000])
    tracemalloc.start()
    error = som.quantization_error(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    brute_force = cdist(X[-5000:], som.codebook_).min(axis=1).mean()
    assert peak < 100e6
    assert som.quantization_error(X[-5000:]) == pytest.approx(brute_force)
    assert error == pytest.approx(brute_force, rel=0.01)
