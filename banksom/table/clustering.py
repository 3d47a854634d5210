"""Choose K, fit the method and label every row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banksom.arrays import Floats, Indices
from banksom.cluster.checks import first_distinct
from banksom.cluster.methods import METHODS, Partitions
from banksom.errors import BanksomError
from banksom.table.options import Options
from banksom.table.space import Space
from banksom.validity import choose_k
from banksom.validity.gap import gap_statistic

ROWS_TO_CHOOSE_K = 2_000
NOISE = 0


@dataclass(frozen=True)
class Clustering:
    estimator: Any
    trained_on: Indices
    segments: NDArray[np.intp]
    """Of every row in the space's order: from 1, the largest first, or NOISE."""
    numbering: NDArray[np.intp]
    """The segment of each of the estimator's labels."""
    memberships: Floats | None
    evidence: dict[str, Any]

    @property
    def k(self) -> int:
        return int(self.segments.max())


def cluster_rows(space: Space, options: Options) -> Clustering:
    training = _sample(space, options.training_rows, options.k or 2)
    try:
        evidence = _evidence(space, options)
        k = options.k or evidence.get("k", "auto")
        rows = _input(space, training, options)
        estimator = METHODS[options.method].fit(rows, k, options.seed, **_parameters(options))
    except ValueError as error:  # how an estimator says that the rows do not suit it
        raise BanksomError(f"{options.method} cannot cluster this table. {error}") from None

    labels = np.empty(len(space.order), np.intp)
    memberships = np.empty(len(labels)) if hasattr(estimator, "predict_proba") else None
    for block in space.blocks(np.arange(len(labels))):
        rows = _input(space, block, options)
        labels[block] = estimator.predict(rows)
        if memberships is not None:
            memberships[block] = estimator.predict_proba(rows).max(axis=1)
    sizes = np.bincount(labels[labels >= 0], minlength=getattr(estimator, "n_clusters_", k))
    numbering = np.argsort(-sizes, kind="stable").argsort() + 1
    segments = np.where(labels >= 0, numbering[labels], NOISE)
    return Clustering(estimator, training, segments, numbering, memberships, evidence)


def _sample(space: Space, size: int | None, k: int) -> Indices:
    """The first ordinary rows, and any later ones that it takes to have k distinct rows."""
    distinct = np.empty(0, np.intp)
    for block in space.blocks(space.ordinary):
        candidates = np.concatenate([distinct, block])
        distinct = candidates[first_distinct(space.points(candidates), k)]
        if len(distinct) == k:
            return np.union1d(space.ordinary[:size], distinct)
    left_out = len(space.order) - len(space.ordinary)
    aside = f", besides {left_out:,} extreme or incomplete ones" if left_out else ""
    raise BanksomError(
        f"The table has {len(distinct)} distinct rows in the columns used{aside}, too few for {k} "
        "clusters. Lower --k, or use more columns."
    )


def _evidence(space: Space, options: Options) -> dict[str, Any]:
    """The vote on K where it is wanted. Otherwise only whether there are clusters at all."""
    points = space.points(_sample(space, ROWS_TO_CHOOSE_K, 2))
    if options.k or options.is_two_step:
        largest = max(options.k or 0, options.largest_k) + 1
        gap = gap_statistic(points, None, largest, options.seed, space.indicators)
        return {"supported": gap.k > 1, "gap": gap.as_evidence()}
    partitions = Partitions(METHODS[options.method], points, options.seed, **_parameters(options))
    # With hardly more rows than clusters, most indices would vote for a cluster for each row.
    largest = max(2, min(options.largest_k, len(points) // 3))
    return choose_k(
        points,
        partitions,
        range(2, largest + 1),
        linkage=partitions.linkage,
        categories=space.indicators,
        seed=options.seed,
    )


def _input(space: Space, rows: Indices, options: Options) -> Any:
    return space.frame(rows) if options.is_two_step else space.points(rows)


def _parameters(options: Options) -> dict[str, Any]:
    if options.is_two_step:
        return {
            "distance": options.distance or "log-likelihood",
            "criterion": options.criterion or "bic",
            "max_clusters": options.largest_k,
            "noise": options.noise,
            "standardize": options.scale != "none",
        }
    # The points are already whitened for Mahalanobis distance.
    is_euclidean = options.distance in (None, "euclidean", "mahalanobis")
    return {} if is_euclidean else {"metric": options.distance}
