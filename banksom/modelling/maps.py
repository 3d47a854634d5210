"""Training the kind of map that the settings ask for."""

import numpy as np

from banksom import cluster
from banksom.cluster.nearest import nearest
from banksom.modelling.model import Map
from banksom.modelling.preparation import Matrix
from banksom.settings.model import MapKind

# Online training moves the units after every client, so it needs steps rather than epochs.
ONLINE_STEPS_A_UNIT = 500
SPREAD_FACTOR = 0.9
UNITS_A_SEGMENT = 10


def train_map(
    points: Matrix, kind: MapKind, size: tuple[int, int, int], k: int, seed: int, threads: int
) -> Map:
    """A map with clients on at least `k` units. `size` is the recipe's rows, columns and epochs."""
    rows, cols, epochs = size
    if kind == "growing":
        som = _grow(points, rows * cols, seed, threads)
    else:
        if kind == "online":
            epochs = -(-ONLINE_STEPS_A_UNIT * rows * cols // len(points))
        fitted = cluster.SOM(rows, cols, epochs, seed, threads, mode=kind).fit(points)
        som = Map(rows, cols, fitted.codebook_.astype(np.float32), fitted.hits_)
    return som if len(np.unique(som.prototypes, axis=0)) >= k else _of_clients(points, k)


def _grow(points: Matrix, units: int, seed: int, threads: int) -> Map:
    """The grown units on a full lattice, whose holes have no clients."""
    grown = cluster.GSOM(
        SPREAD_FACTOR, max_units=max(4, units), random_state=seed, n_threads=threads
    ).fit(points)
    positions = grown.positions_.astype(int) - 1
    cols, rows = (positions.max(axis=0) + 1).tolist()
    lattice = np.indices((rows, cols))[::-1].reshape(2, -1).T
    # A hole copies the closest grown unit, so that a picture of the map has no gaps.
    codebook = grown.codebook_[nearest(lattice, positions, 1)[0]].astype(np.float32)
    hits = np.zeros(rows * cols, np.int64)
    hits[positions[:, 1] * cols + positions[:, 0]] = grown.hits_
    return Map(rows, cols, codebook, hits, "rectangular")


def _of_clients(points: Matrix, k: int) -> Map:
    """A handful of clients can fill fewer units than there are segments: they become the units."""
    distinct = np.unique(points, axis=0)
    units = min(len(distinct), UNITS_A_SEGMENT * k)
    codebook = distinct[np.linspace(0, len(distinct) - 1, units).round().astype(int)]
    return Map(units, 1, codebook, np.bincount(nearest(points, codebook, 1)[0], minlength=units))
