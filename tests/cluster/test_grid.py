import numpy as np
import pytest

from banksom.cluster.grid import Grid

GRIDS = [
    Grid(rows, cols, topology, toroidal)
    for rows, cols in [(1, 1), (1, 5), (2, 1), (7, 11), (12, 5)]
    for topology in ("hexagonal", "rectangular")
    for toroidal in (False, True)
    if not (toroidal and topology == "hexagonal" and rows % 2)
]


@pytest.mark.parametrize(("rows", "cols"), [(11, 7), (7, 11)])
@pytest.mark.parametrize(("topology", "neighbours"), [("hexagonal", 6), ("rectangular", 8)])
def test_inner_units_have_all_their_neighbours(rows, cols, topology, neighbours):
    adjacency = Grid(rows, cols, topology).adjacency()
    counts = adjacency.sum(axis=1).reshape(rows, cols)
    assert (adjacency == adjacency.T).all()
    assert (counts[1:-1, 1:-1] == neighbours).all()
    assert (counts[0] < neighbours).all()


@pytest.mark.parametrize(("topology", "neighbours"), [("hexagonal", 6), ("rectangular", 8)])
def test_a_torus_has_no_edge(topology, neighbours):
    assert (Grid(6, 5, topology, toroidal=True).adjacency().sum(axis=1) == neighbours).all()


def test_a_hexagonal_torus_needs_an_even_number_of_rows():
    with pytest.raises(ValueError, match="even number"):
        Grid(5, 4, toroidal=True)


@pytest.mark.parametrize("grid", GRIDS, ids=str)
def test_the_shortcuts_equal_the_full_matrix(grid):
    distances = grid.distances()
    values = np.random.default_rng(0).random((grid.units, 3))
    assert grid.default_radius() == pytest.approx(np.quantile(distances, 2 / 3), rel=1e-14)
    address, table = grid.offsets()
    np.testing.assert_allclose(table[len(table) // 2 + address[:, None] - address], distances)
    for radius in (0.3, 2.0, 9.0):
        gaussian = np.exp(-(distances**2) / (2 * radius**2))
        np.testing.assert_allclose(grid.smooth(values, radius, "gaussian"), gaussian @ values)
        bubble = distances <= radius
        np.testing.assert_allclose(grid.smooth(values, radius, "bubble"), bubble @ values)
