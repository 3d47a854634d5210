import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from banksom.cluster import GHSOM, GSOM
from banksom.cluster.growth import growth_threshold
from banksom.cluster.map_space import Space

SQUARE = np.random.default_rng(0).random((3000, 2))


def test_the_threshold_is_the_papers_for_columns_from_0_to_1():
    X = np.random.default_rng(0).integers(2, size=(500, 7)).astype(float)
    space = Space.fit(X, "euclidean", None)
    assert growth_threshold(space, space.rows(X), 0.3) == pytest.approx(-7 * np.log(0.3))


def test_a_higher_spread_factor_grows_a_finer_map():
    maps = [GSOM(factor).fit(SQUARE) for factor in (0.01, 0.5, 0.95)]
    assert (np.diff([len(som.codebook_) for som in maps]) > 0).all()
    assert (np.diff([som.quantization_error(SQUARE) for som in maps]) < 0).all()


def test_the_units_form_one_ordered_sheet():
    som = GSOM().fit(SQUARE)
    apart = cdist(som.positions_, som.positions_)
    assert len(np.unique(som.positions_, axis=0)) == len(som.codebook_) > 20
    assert list(som.positions_.min(axis=0)) == [1, 1]
    assert connected_components(apart == 1)[0] == 1
    assert som.topographic_error(SQUARE) < 0.1


def test_the_size_follows_neither_the_unit_nor_the_number_of_rows_nor_a_far_row():
    size = len(GSOM().fit(SQUARE).codebook_)
    assert len(GSOM().fit(SQUARE * 1024).codebook_) == size
    for X in (np.tile(SQUARE, (10, 1)), np.vstack([SQUARE, [1e4, 0]])):
        assert size / 2 < len(GSOM().fit(X).codebook_) < size * 2


@pytest.mark.parametrize("som", [GSOM(0.99, max_units=37), GHSOM((0.01, 0.99), max_units=90)])
def test_growth_stops_at_max_units(som):
    assert som.max_units - 3 < len(som.fit(SQUARE).codebook_) <= som.max_units


def test_the_hierarchy_zooms_in_where_rows_are_spread_out():
    X = np.vstack([SQUARE, np.full((1000, 2), 1.5)])
    som, top = GHSOM((0.01, 0.9)).fit(X), GSOM(0.01).fit(X)
    np.testing.assert_array_equal(som.maps_[()].codebook, top.codebook_)
    assert som.quantization_error(X) < 0.8 * top.quantization_error(X)
    assert len(som.paths_[som.labels_[-1]]) == 1
    assert np.mean([len(som.paths_[unit]) == 2 for unit in som.labels_[:3000]]) > 0.5
    for path, code in zip(som.paths_, som.codebook_, strict=True):
        assert path not in som.maps_
        np.testing.assert_array_equal(som.maps_[path[:-1]].codebook[path[-1]], code)


@pytest.mark.parametrize("som", [GSOM(0), GSOM(1), GHSOM(()), GHSOM((0.1, 2))], ids=repr)
def test_a_spread_factor_outside_0_to_1_is_refused(som):
    with pytest.raises(ValueError, match="spread factor"):
        som.fit(SQUARE)
