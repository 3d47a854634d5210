"""The map section: the published model's map, its tree, and the clients in its space."""

import numpy as np

from banksom.cluster.grid import Grid
from banksom.cluster.nearest import nearest
from banksom.modelling.recipes import ward_tree
from banksom.report import charts
from banksom.report.facts import Facts, View
from banksom.report.hexmap import HexMap, Integers
from banksom.report.spreads import Scale

SMOOTHING_RADIUS = 0.6


def maps(facts: Facts) -> View:
    som, colours = facts.model.map, facts.colours
    units = nearest(facts.points, som.codebook, 1)[0]
    hexmap = HexMap(Grid(som.rows, som.cols, som.topology), _unit_segments(facts, units), colours)
    is_drawn = len(facts.sample) >= facts.min_clients
    return {
        "rows": som.rows,
        "cols": som.cols,
        "cell": "hexagon" if som.topology == "hexagonal" else "square",
        "strips": hexmap.strips,
        "u_matrix": hexmap.u_matrix(som.codebook),
        "hits": hexmap.hits(som.hits),
        "planes": [_plane(facts, hexmap, units, name) for name in facts.leading_features],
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
    """A feature's mean over each unit's clients and, less so, over those of its neighbours."""
    values = facts.sample[name].to_numpy(np.float64)
    scale = Scale.of(values, facts.catalogue[name].unit, facts.min_clients)
    weights = (scale.position(values), np.ones(len(values)))
    sums = np.column_stack([np.bincount(units, w, hexmap.grid.units) for w in weights]).astype(
        float
    )
    total, clients = hexmap.grid.smooth(sums, SMOOTHING_RADIUS, "gaussian").T
    # The radius grows where the nearest units hold too few clients to hide one of them.
    for radius in (1.0, 1.5, 2.5):
        is_thin = clients < facts.min_clients
        total[is_thin], clients[is_thin] = hexmap.grid.smooth(sums, radius, "gaussian")[is_thin].T
    shades = np.where(clients >= facts.min_clients, total / clients.clip(1), np.nan)
    return {
        "title": facts.describe(name),
        "picture": hexmap.plane(shades),
        "low": facts.amount(scale.low, scale.unit),
        "high": facts.amount(scale.high, scale.unit),
    }
