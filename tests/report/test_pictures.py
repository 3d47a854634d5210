"""The parts under the pictures and sentences."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from banksom.catalogue import STANDARD
from banksom.cluster.grid import Grid
from banksom.cluster.ward import cut, ward_linkage
from banksom.report.evidence import by_chance
from banksom.report.formats import percent, rounded
from banksom.report.hexmap import HexMap, neighbour_distances, neighbours
from banksom.report.k_plots import k_plots
from banksom.report.maps import key_ticks
from banksom.report.palette import PALETTE, carry_colours, colours_for
from banksom.report.spreads import Scale, box_plot, distributions, merged_bins
from banksom.validity.agreement import agreement
from banksom.validity.choice import choose_k

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
RGB_TO_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])


@pytest.mark.parametrize("vision", VISION)
def test_colour_blind_readers_can_tell_ten_segments_apart(vision):
    levels = np.array([list(bytes.fromhex(colour[1:])) for colour in PALETTE]) / 255
    linear = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    x, y, z = np.cbrt(RGB_TO_XYZ @ (np.array(VISION[vision]) @ linear.T).clip(0, 1))
    assert pdist(np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])).min() > 15


def test_no_two_segments_share_a_colour_and_a_new_one_takes_a_new_colour():
    assert len(set(colours_for(range(1, 61)).values())) == 60
    carried = carry_colours({1: 3, 2: None}, colours_for([1, 2, 3]))
    assert carried == {1: PALETTE[2], 2: PALETTE[3]}
    crowded = carry_colours({n: n for n in range(2, 11)} | {1: None}, colours_for(range(1, 11)))
    assert set(crowded.values()) == set(PALETTE)


def test_the_u_matrix_is_the_mean_distance_to_the_neighbours():
    assert neighbour_distances(Grid(1, 3), np.array([[0.0], [1], [5]])).tolist() == [1, 2.5, 4]
    grid = Grid(7, 4)
    assert neighbour_distances(grid, 2 * grid.positions) == pytest.approx(np.full(28, 2))


def test_squares_that_only_touch_at_a_corner_have_no_border():
    assert sorted(neighbours(Grid(2, 2, "rectangular")).tolist()) == [
        [0, 1],
        [0, 2],
        [1, 3],
        [2, 3],
    ]


def test_the_largest_map_is_folded_and_stays_small():
    grid, rng = Grid(170, 8), np.random.default_rng(0)
    hexmap = HexMap(grid, 1 + np.arange(grid.units) // 300, colours_for(range(1, 6)))
    assert hexmap.strips == 3
    assert len(hexmap.planes([rng.random(grid.units)])[0]) < 150_000


def test_every_island_of_a_segment_has_its_number():
    segments = np.repeat([1, 1, 1, 2, 2, 1, 3, 3], 8)
    segments[0] = 3
    hexmap = HexMap(Grid(8, 8), segments, colours_for([1, 2, 3]))
    islands = [1, 1, 1, 2, 2, 3, 4, 4]
    found = [(islands[unit // 8] * bool(unit), is_largest) for unit, is_largest in hexmap.badges]
    assert sorted(found) == [(0, False), (1, True), (2, True), (3, False), (4, True)]


def test_a_planes_key_has_each_amount_where_its_colour_is():
    ticks = key_ticks(Scale(99, 999_999, "money"))
    assert [text for _, text in ticks] == ["99", "1k", "10k", "100k", "1M"]
    assert [at for at, _ in ticks] == pytest.approx([0, 0.25, 0.5, 0.75, 1], abs=0.001)
    assert key_ticks(Scale(0, 1, "share"))[1] == (0.25, "25%")


def test_no_bin_holds_fewer_than_the_minimum():
    assert merged_bins(np.array([0, 4, 7, 0, 0, 1, 0, 0, 30, 2]), 10) == (
        [0, 1, 3, 5, 8, 9],
        [0, 11, 0, 0, 33],
    )
    rng = np.random.default_rng(0)
    for _ in range(200):
        counts = rng.poisson(rng.exponential(6, 20) * rng.integers(0, 2, 20))
        edges, totals = merged_bins(counts, 10)
        assert all(total == 0 or total >= 10 for total in totals)
        assert sum(totals) == (counts.sum() if counts.sum() >= 10 else 0)
        assert len(edges) == len(totals) + 1


def test_an_extreme_client_changes_no_pixel():
    values = np.sort(np.random.default_rng(0).lognormal(8, 1, 300))
    richer = np.r_[values[:-1], 9e9]
    segments, colours = np.arange(300) % 2 + 1, colours_for([1, 2])
    assert box_plot(values, "money", [], 10) == box_plot(richer, "money", [], 10)
    drawn = [distributions(x, "money", segments, colours, 10) for x in (values, richer, values * 2)]
    assert drawn[0] == drawn[1] != drawn[2]


def test_each_criterion_for_k_is_drawn():
    rows = np.random.default_rng(0).normal(size=(60, 2)) + 8 * np.repeat(np.eye(3, 2), 20, axis=0)
    tree = ward_linkage(rows)
    plots = k_plots(choose_k(rows, lambda k: cut(tree, k), range(2, 5), linkage=tree), used=12)
    titles = [plot.title for plot in plots]
    assert titles == ["Gap statistic", "Elbow", "Silhouette", "Dendrogram jump", "Votes"]
    assert len({plot.picture for plot in plots}) == 5


def test_chance_is_what_shuffled_labels_give():
    rng = np.random.default_rng(0)
    a, b = rng.choice(3, 50_000, p=[0.6, 0.3, 0.1]), rng.choice(5, 50_000)
    assert by_chance(np.bincount(a), np.bincount(b)) == pytest.approx(
        vars(agreement(a, b)), abs=0.002
    )


def test_every_feature_has_a_topic_and_words_of_its_own():
    assert len({STANDARD.topic_of(name).label for name in STANDARD}) == 29
    assert len({feature.describe() for feature in STANDARD.values()}) == 125


def test_numbers_are_rounded_without_misleading():
    assert [percent(x) for x in (0, 0.004, 0.996, 1)] == ["0%", "<1%", ">99%", "100%"]
    assert [rounded(x) for x in (1234567.89, 0.012345, 12.0)] == ["1,230,000", "0.0123", "12"]
