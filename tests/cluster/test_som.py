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


def test_the_linear_start_spans_the_two_main_components_around_the_mean():
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.normal(size=(5, 5)))[0]
    X = 100 + rng.normal(0, [10, 3, 0.1, 0.1, 0.1], (500, 5)) @ rotation
    for rows, cols in [(9, 4), (4, 9)]:
        codes = SOM(rows, cols, 0, init="linear").fit(X).codebook_
        np.testing.assert_allclose(codes.mean(axis=0), X.mean(axis=0))
        turned = (codes - X.mean(axis=0)) @ rotation.T
        np.testing.assert_allclose(abs(turned).max(axis=0), [10, 3, 0, 0, 0], rtol=0.15, atol=0.05)
        longer_side = np.divmod(np.arange(36), cols)[cols > rows]
        assert abs(np.corrcoef(turned[:, 0], longer_side)[0, 1]) > 0.98


def test_an_exponential_decay_halves_the_radius():
    X = np.random.default_rng(0).random((300, 3))
    som = SOM(5, 4, 3, init=X[:20], radius=(4, 0.5), decay="exponential").fit(X)
    np.testing.assert_allclose(som.codebook_, plain_batch(X, X[:20], Grid(5, 4), [4, 2, 1]))


def test_a_unit_beyond_every_bubble_keeps_its_code():
    som = SOM(1, 3, 1, init=[[0], [5], [9]], radius=(1, 0), neighbourhood="bubble").fit([[1], [2]])
    assert list(som.codebook_.ravel()) == [1.5, 1.5, 9]


@pytest.mark.parametrize("toroidal", [False, True])
@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
def test_online_steps_follow_the_update_rule(topology, toroidal):
    """With one row the order is known: each unit closes a share of its gap at every step."""
    start = np.random.default_rng(0).random((20, 2))
    start[6] = row = [0.5, 0.5]
    options = {"topology": topology, "toroidal": toroidal, "learning_rate": (0.03, 0.01)}
    som = SOM(4, 5, 200, mode="online", init=start, radius=(3, 0), **options).fit([row])
    distances = Grid(4, 5, topology, toroidal).distances()[6]
    gap = start - row
    for step in range(200):
        radius, rate = 3 - 3 * step / 200, 0.03 - 0.02 * step / 200
        pull = np.exp(-(distances**2) / (2 * (radius if radius >= 1 else 0.5) ** 2))
        gap *= 1 - rate * pull[:, None]
    np.testing.assert_allclose(som.codebook_, row + gap)


@pytest.mark.parametrize("mode", ["batch", "online"])
@pytest.mark.parametrize("init", ["random", "linear"])
@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
@pytest.mark.parametrize("neighbourhood", ["gaussian", "bubble"])
def test_every_kind_of_map_unfolds_over_a_rectangle(mode, init, topology, neighbourhood):
    X = np.random.default_rng(0).random((1500, 2)) * [5, 8]
    som = SOM(8, 5, 20, mode=mode, init=init, topology=topology, neighbourhood=neighbourhood).fit(X)
    # Forty unit squares would give 0.38.
    assert som.quantization_error(X) < 0.45
    assert som.topographic_error(X) < 0.15


def test_a_torus_closes_round_a_ring_where_a_strip_has_a_seam():
    angles = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    ring, strip = (SOM(1, 12, topology="rectangular", toroidal=on).fit(X) for on in (True, False))
    assert ring.topographic_error(X) == 0
    assert strip.topographic_error(X) > 0.04


def test_batch_means_skip_missing_values():
    X = [[0, np.nan], [2, 4], [np.nan, 11], [10, 9]]
    som = SOM(1, 2, 1, init=[[0, 0], [10, 10]], radius=(0, 0)).fit(X)
    assert som.codebook_.tolist() == [[1, 4], [10, 10]]
    assert som.best_distances([[3, np.nan]]) == pytest.approx(np.sqrt(2 * 2**2))


@pytest.mark.parametrize(
    "options",
    [
        {"rows": 0},
        {"epochs": -1},
        {"n_threads": 0},
        {"mode": "pbatch"},
        {"init": "pca"},
        {"init": [[0.0]]},
        {"radius": 3},
        {"radius": (3, -1)},
        {"decay": "exponential"},
        {"neighbourhood": "hat"},
        {"topology": "round"},
        {"learning_rate": (2, 0)},
        {"metric": "cosine"},
    ],
    ids=str,
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        SOM(**{"rows": 2, "cols": 2, **options}).fit(np.eye(3))
