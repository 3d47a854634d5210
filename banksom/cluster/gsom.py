"""Maps that find their own size: the growing map, and a hierarchy of them."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_scalar

from banksom.arrays import Floats
from banksom.cluster.growth import ROUND, Growth, growth_threshold
from banksom.cluster.map_base import FlatMap, Map, Seed
from banksom.cluster.map_space import Rows

MOST_UNITS = 10_000  # smoothing holds a few units x units matrices


@dataclass(eq=False, repr=False, kw_only=True)
class _Growing(Map):
    rounds: int = 10
    max_units: int = 2000
    random_state: Seed = 0
    n_threads: int | None = None

    def _check(self, spread_factors: Sequence[float]) -> None:
        if not len(spread_factors):
            raise ValueError("Give a spread factor for at least one level.")
        for factor in spread_factors:
            if not (isinstance(factor, Real) and 0 < factor < 1):
                raise ValueError(f"A spread factor must lie between 0 and 1, not {factor!r}.")
        check_scalar(self.rounds, "rounds", Integral, min_val=1)
        check_scalar(self.max_units, "max_units", Integral, min_val=4, max_val=MOST_UNITS)


@dataclass(eq=False, repr=False)
class GSOM(_Growing, FlatMap):
    """A map that grows where its error is high (Alahakoon, Halgamuge and Srinivasan, 2000).

    Parameters
    ----------
    spread_factor : between 0 and 1. Higher grows more units; up to 0.3 gives an overview.
    rounds : of growth. Each presents 5,000 rows, however many there are.
    max_units : growth stops here, or at the number of rows.
    metric, feature_weights, n_threads : as for `SOM`.

    Attributes
    ----------
    codebook_, labels_, hits_ : as for `SOM`, with the units in the order in which they grew.
    positions_ : each unit's (x, y) on a square lattice, in whole numbers from 1.
    """

    spread_factor: float = 0.5

    def _train(self, rows: Rows, rng: np.random.Generator, pool: Executor) -> Floats:
        self._check([self.spread_factor])
        threshold = growth_threshold(self.space_, rows, self.spread_factor)
        growth = Growth(threshold, self.rounds, self.max_units)
        codes, self.positions_ = growth.grow(self.space_, rows, rng, pool)
        return codes


@dataclass(frozen=True)
class Layer:
    """One map of a hierarchy."""

    codebook: Floats
    positions: Floats


@dataclass(eq=False, repr=False)
class GHSOM(_Growing):
    """A growing map whose coarsest units each get a finer growing map of their own rows.

    Parameters
    ----------
    spread_factors : one for each level, from the top. A unit gets a map of the next level if its
        error passes that level's growth threshold.
    min_rows : a unit with fewer rows gets no map.
    max_units : the most leaves. The units with the largest error get their maps first.
    rounds, metric, feature_weights, n_threads : as for `GSOM`.

    Attributes
    ----------
    codebook_, labels_, hits_ : as for `SOM`, of the leaves. A row's unit is its nearest leaf.
    paths_ : for each leaf, its unit on each level.
    maps_ : each map under the path of the unit that it refines; the top one under `()`.
    """

    spread_factors: Sequence[float] = (0.1, 0.7)
    _: KW_ONLY
    min_rows: int = 20

    def _train(self, rows: Rows, rng: np.random.Generator, pool: Executor) -> Floats:
        self._check(self.spread_factors)
        check_scalar(self.min_rows, "min_rows", Integral, min_val=1)
        space = self.space_
        self.maps_: dict[tuple[int, ...], Layer] = {}
        leaves: dict[tuple[int, ...], Floats] = {}
        # Each unit's error in a round, its path and its rows. The whole table is the first.
        waiting: list[tuple[float, tuple[int, ...], Rows]] = [(np.inf, (), rows)]
        for spread_factor in self.spread_factors:
            threshold = growth_threshold(space, rows, spread_factor)
            coarsest, waiting = sorted(waiting, key=lambda unit: -unit[0]), []
            for error, path, own in coarsest:
                room = self.max_units - len(leaves) + bool(path)
                if error <= threshold or room < 4:
                    break
                # A map sees its share of a round, so that thresholds mean the same on all levels.
                growth = Growth(threshold, self.rounds, room, -(-ROUND * len(own) // len(rows)))
                layer = self.maps_[path] = Layer(*growth.grow(space, own, rng, pool))
                leaves.pop(path, None)
                best = space.match(own, layer.codebook, pool)
                squared = space.lengths(own.points - space.embed(layer.codebook)[best]) ** 2
                errors = np.bincount(best, squared) * ROUND / len(rows)
                for unit, code in enumerate(layer.codebook):
                    leaves[*path, unit] = code
                    if np.count_nonzero(inside := best == unit) >= self.min_rows:
                        waiting.append(
                            (errors[unit], (*path, unit), space.rows(own.values[inside]))
                        )
        self.paths_ = sorted(leaves)
        return np.array([leaves[path] for path in self.paths_])
