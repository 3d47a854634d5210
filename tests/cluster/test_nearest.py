import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info, threadpool_limits

from banksom.cluster.nearest import nearest


def assert_brute_force(X, centres):
    index, squared = nearest(X, centres)
    distances = cdist(X, centres, "sqeuclidean")
    np.testing.assert_array_equal(index, distances.argmin(axis=1))
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(squared, distances.min(axis=1).astype(np.float32), rtol=1e-6)


def test_by_hand_and_the_first_of_equals_wins():
    index, squared = nearest([[0, 0], [3, 4], [1, 0]], [[2, 0], [0, 0], [0, 0], [3, 3]])
    assert (index.dtype, squared.dtype) == (np.int32, np.float32)
    assert list(index) == [1, 3, 0]
    assert list(squared) == [0, 1, 1]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**32),
    n=st.sampled_from([1, 65, 3000]),
    units=st.sampled_from([1, 2, 7, 130, 401]),
    width=st.sampled_from([1, 2, 5, 41]),
    mean=st.sampled_from([0, 100, 1e6]),
    scale=st.sampled_from([1, 1e-25, 1e25]),
    ties=st.booleans(),
)
def test_equals_brute_force(seed, n, units, width, mean, scale, ties):
    points = np.random.default_rng(seed).normal(size=(n + units, width))
    points = ((points.round() if ties else points) + mean) * scale
    assert_brute_force(points[:n], points[n:])


@pytest.mark.parametrize("far", [1e4, 1e9, 1e30])
def test_far_rows_and_far_centres_do_not_blur_the_others(far):
    rng = np.random.default_rng(1)
    X, centres = rng.normal(size=(3000, 4)), rng.normal(size=(300, 4))
    X[::7, 0] += far
    centres[::5, 0] += far
    X[1::50, 1] -= far
    assert_brute_force(X, centres)


def test_centres_closer_together_than_float32_can_tell():
    rng = np.random.default_rng(2)
    centres = np.repeat(rng.normal(size=(30, 8)), 10, axis=0) + 1e-9 * rng.normal(size=(300, 8))
    assert_brute_force(rng.normal(size=(3000, 8)), centres)


@pytest.mark.parametrize("thickness", [0, 1e-7, 1e-6, 1e-5, 1e-3])
def test_centres_on_a_thin_sheet_in_many_dimensions(thickness):
    """The search drops the axes along which the centres hardly differ, and must allow for it."""
    rng = np.random.default_rng(7)
    sheet = rng.normal(size=(200, 2)).repeat(3, axis=0) @ rng.normal(size=(2, 30))
    assert_brute_force(5 * rng.normal(size=(4000, 30)), sheet + thickness * rng.random((600, 30)))


def test_a_rows_answer_depends_on_neither_threads_nor_order_nor_chunks():
    rng = np.random.default_rng(3)
    X, centres = rng.normal(100, size=(40_000, 6)), rng.normal(100, size=(300, 6))
    expected = np.array(nearest(X, centres, n_threads=1))
    order = rng.permutation(len(X))
    np.testing.assert_array_equal(nearest(X[order], centres, n_threads=3), expected[:, order])
    pieces = [nearest(piece, centres) for piece in np.split(X, [1, 100, 9999])]
    np.testing.assert_array_equal(np.hstack(pieces), expected)


def test_any_layout_and_no_rows():
    rng = np.random.default_rng(4)
    X = np.asfortranarray(rng.normal(size=(200, 6)), dtype=np.float32)
    X.flags.writeable = False
    assert_brute_force(X[::2], X[1::20])
    assert len(nearest(X[:0], X)[0]) == 0


@pytest.mark.parametrize(
    ("X", "centres"),
    [
        ([[np.nan]], [[0.0]]),
        ([[np.inf]], [[0.0]]),
        ([[0.0]], [[np.nan]]),
        ([[0.0, 1.0]], [[0.0]]),
        ([[0.0]], np.empty((0, 1))),
    ],
)
def test_bad_input_is_refused(X, centres):
    with pytest.raises(ValueError, match=r"infinite|shape"):
        nearest(X, centres)


def test_memory_does_not_grow_with_rows_times_centres():
    rng = np.random.default_rng(5)
    X, centres = rng.random((200_000, 4), np.float32), rng.random((400, 4))
    nearest(X[:5000], centres)
    tracemalloc.start()
    nearest(X, centres, n_threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(X) * len(centres) / 10


def test_overlapping_searches_give_blas_its_threads_back():
    X = np.random.default_rng(6).random((20_000, 4))
    with threadpool_limits(2):
        before = threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: nearest(X[:n], X[:50]), [100, 20_000, 5000, 20_000] * 2))
        assert threadpool_info() == before
