import numpy as np
import pytest
from scipy.cluster import hierarchy

from banksom.cluster.ward import cut, ward_linkage


def test_weights_decide_where_the_light_point_goes():
    nodes = [[0], [1], [3]]
    assert list(cut(ward_linkage(nodes, [100, 100, 1]), 2)) == [0, 1, 1]
    assert list(cut(ward_linkage(nodes), 2)) == [0, 0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_weights_equal_repeated_rows_in_scipy(seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(40, 3)), rng.integers(1, 9, size=40)
    ours, theirs = ward_linkage(X, weights), hierarchy.ward(X.repeat(weights, axis=0))
    assert hierarchy.is_valid_linkage(ours)
    np.testing.assert_allclose(ours[:, 2], theirs[-39:, 2])
    for k in (1, 2, 7, 40):
        expected = hierarchy.cut_tree(theirs, k).ravel()
        np.testing.assert_array_equal(cut(ours, k).repeat(weights), expected)


def test_without_weights_the_matrix_is_scipys():
    X = np.random.default_rng(0).normal(size=(100, 4))
    np.testing.assert_allclose(ward_linkage(X), hierarchy.ward(X))


def test_tied_heights_still_give_k_clusters():
    linkage = ward_linkage(np.zeros((6, 2)))
    assert [len(set(cut(linkage, k))) for k in range(1, 7)] == [1, 2, 3, 4, 5, 6]


def test_one_point_is_one_cluster_and_no_more():
    linkage = ward_linkage([[1.0]])
    assert list(cut(linkage, 1)) == [0]
    with pytest.raises(ValueError, match="2 clusters"):
        cut(linkage, 2)


@pytest.mark.parametrize("weights", [[1, 0], [1, -1], [1, np.nan], [1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="positive weight"):
        ward_linkage([[0], [1]], weights)


def test_too_many_points_are_refused_with_the_size_and_the_alternative():
    with pytest.raises(ValueError, match=r"200,000 rows needs 320.0 GB.*SOMWard"):
        ward_linkage(np.zeros((200_000, 1)))
