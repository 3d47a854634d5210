"""The map section: the published model's map, its tree, and the clients in its space."""

import numpy as np

from banksom.cluster.grid import Grid
from banksom.cluster.nearest import nearest
from banksom.modelling.recipes import ward_tree
from banksom.profiles.groups import SKEWED_UNITS, on_even_scale
from banksom.profiles.statistics import significant
from banksom.report import charts
from banksom.report.facts import Facts, View
from banksom.report.formats import compact
from banksom.report.hexmap import HexMap, Integers
from banksom.report.spreads import Scale

SMOOTHING_RADIUS = 0.6
KEY_TICKS = 5
SHADES = np.linspace(0, 1, 101)


def maps(facts: Facts) -> View:
    som, colours = facts.model.map, facts.colours
    units = nearest(facts.points, som.codebook, 1)[0]
    hexmap = HexMap(Grid(som.rows, som.cols, som.topology), _unit_segments(facts, units), colours)
    is_drawn = len(facts.sample) >= facts.min_clients
    planes = [_plane(facts, hexmap, units, name) for name in facts.leading_features]
    pictures = hexmap.planes([plane["shades"] for plane in planes])
    return {
        "rows": som.rows,
        "cols": som.cols,
        "cell": "hexagon" if som.topology == "hexagonal" else "square",
        "strips": hexmap.strips,
        "u_matrix": hexmap.u_matrix(som.codebook),
        "hits": hexmap.hits(som.hits, facts.min_clients),
        "planes": list(zip(planes, pictures, strict=True)),
        "dendrogram": charts.dendrogram(
            ward_tree(som, facts.model.recipe), hexmap.segments[som.hits > 0], colours
        ),
        "density": is_drawn
        and charts.density(facts.points, facts.sample_segments, colours, facts.min_clients),
    }


def _unit_segments(facts: Facts, units: Integers) -> Integers:
    """A split is fitted off the map, so there a unit takes the part with most of its clients."""
    segments = facts.model.merged(facts.model.segments_at(facts.model.map.codebook))
    votes = np.zeros((len(segments), facts.model.segments[-1] + 1))
    np.add.at(votes, (units, facts.sample_segments), 1)
    for parent, split in facts.model.splits.items():
        inside, parts = segments == parent, np.array(split.numbers)
        segments[inside] = parts[votes[inside][:, parts].argmax(axis=1)]
    return segments


def _plane(facts: Facts, hexmap: HexMap, units: Integers, name: str) -> View:
    """A feature over each unit's clients and, less so, over those of its neighbours."""
    values = facts.sample[name].to_numpy(np.float64)
    scale = Scale.of(values, facts.catalogue[name].unit, facts.min_clients)
    counts = np.zeros((hexmap.grid.units, len(SHADES)))
    np.add.at(counts, (units, np.rint(scale.position(values) * (len(SHADES) - 1)).astype(int)), 1)
    around = hexmap.grid.smooth(counts, SMOOTHING_RADIUS, "gaussian")
    # The radius grows where the nearest units hold too few clients to hide one of them.
    for radius in (1.0, 1.5, 2.5):
        if (is_thin := around.sum(axis=1) < facts.min_clients).any():
            around[is_thin] = hexmap.grid.smooth(counts, radius, "gaussian")[is_thin]
    clients, is_log = around.sum(axis=1), scale.unit in SKEWED_UNITS
    # A mean of logs is no amount that anyone has, where some have none.
    medians = SHADES[(around.cumsum(axis=1) >= clients[:, None] / 2).argmax(axis=1)]
    shades = medians if is_log else around @ SHADES / clients.clip(1)
    return {
        "title": facts.describe(name),
        "shades": np.where(clients >= facts.min_clients, shades, np.nan),
        "ticks": key_ticks(scale),
        "key": "Median client, on a log scale" if is_log else "Average client",
    }


def key_ticks(scale: Scale) -> list[tuple[float, str]]:
    """Round values along the key, each where its colour is."""
    low, high = on_even_scale(np.array([scale.low, scale.high]), scale.unit)
    even = np.linspace(low, high, KEY_TICKS)
    values = np.copysign(np.expm1(abs(even)), even) if scale.unit in SKEWED_UNITS else even
    is_share = scale.unit in ("share", "flag")
    rounded = dict.fromkeys(significant(round(value, 9), 2) for value in values)
    return [
        (
            float(scale.position(np.array(value))),
            f"{compact(100 * value)}%" if is_share else compact(value),
        )
        for value in rounded
    ]
