"""Choose the number of clusters by vote, and keep the evidence."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from banksom.arrays import Floats
from banksom.cluster.threads import single_threaded_blas
from banksom.validity.gap import gap_statistic
from banksom.validity.indices import best, indices
from banksom.validity.scatter import Scatter


@single_threaded_blas()
def choose_k(
    rows: ArrayLike,
    partition: Callable[[int], ArrayLike],
    candidates: Sequence[int] = range(2, 11),
    *,
    weights: ArrayLike | None = None,
    linkage: ArrayLike | None = None,
    sample: ArrayLike | None = None,
    categories: Sequence[slice] = (),
    other_votes: Mapping[str, int] | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """The evidence for each K, fit for JSON. Its `k` has the most votes; of equals, the smallest.

    `partition(k)` labels the rows with k clusters. It is also asked for the K just outside the
    candidates, which are consecutive and are cut down to what the distinct rows allow. `weights`
    say how much each row counts. The `linkage` of the rows adds the dendrogram's vote.

    `supported` is false if the gap statistic cannot tell the data from a single cloud. Where the
    rows are a map's prototypes, give it a `sample` of real rows in the same space: prototypes lie
    on a bent sheet, which looks like structure whatever the data. `categories` are as in
    `gap_statistic`.
    """
    points = np.asarray(rows, dtype=np.float64)
    mass = np.ones(len(points)) if weights is None else np.asarray(weights, dtype=np.float64)
    if points.ndim != 2 or mass.shape != (len(points),) or not (mass > 0).all():
        raise ValueError("Give a table, and for each of its rows a weight above zero or none.")
    if not candidates or list(candidates) != list(range(max(2, candidates[0]), candidates[-1] + 1)):
        raise ValueError("The candidates for K must be consecutive numbers from 2 up.")
    distinct = len(np.unique(points, axis=0))
    if distinct < candidates[0]:
        raise ValueError(f"{distinct} distinct rows are too few for {candidates[0]} clusters.")
    ks = [int(k) for k in candidates if k <= distinct]
    mass = mass / mass.mean()
    # NbClust takes some cross products about the origin, so a shift would change its votes.
    points = points - np.average(points, axis=0, weights=mass)
    parts = {1: Scatter.of(points, mass, np.zeros(len(points), np.intp))}
    for k in range(max(2, ks[0] - 1), min(distinct, ks[-1] + 1) + 1):
        labels = np.unique(np.asarray(partition(k)), return_inverse=True)[1]
        parts[k] = Scatter.of(points, mass, labels)

    voters = indices(points, mass, parts, ks, seed)
    if sample is None:
        gap = gap_statistic(points, mass, ks[-1] + 1, seed, categories)
    else:
        gap = gap_statistic(
            np.asarray(sample, dtype=np.float64), None, ks[-1] + 1, seed, categories
        )
    elbow = _elbow(parts, ks)
    jump = None if linkage is None else _jump(np.asarray(linkage)[::-1, 2], ks)
    ballots = {name: index.k for name, index in voters.items()}
    ballots |= {"gap": gap.k, "elbow": elbow["k"], "jump": jump["k"] if jump else None}
    ballots |= other_votes or {}
    counts = Counter(ballots.values())
    return {
        "k": max(ks, key=lambda k: counts[k]),
        "supported": gap.k > 1,
        "candidates": ks,
        "votes": [counts[k] for k in ks],
        "ballots": ballots,
        "gap": gap.as_evidence(),
        "elbow": elbow,
        "silhouette": {
            "k": voters["Silhouette"].k,
            "ks": ks,
            "values": _listed(voters["Silhouette"].values),
        },
        "jump": jump,
        "indices": {
            name: {"k": index.k, "rule": index.rule, "values": _listed(index.values)}
            for name, index in voters.items()
        },
    }


def _elbow(parts: Mapping[int, Scatter], ks: list[int]) -> dict[str, Any]:
    """The share of variance left in the clusters, and where it sags furthest below its chord."""
    counts = sorted(parts)
    left = np.array([parts[k].trace / parts[1].trace for k in counts])
    chord = np.interp(ks, [counts[0], counts[-1]], left[[0, -1]])
    sag = chord - np.interp(ks, counts, left)
    return {"k": best(sag, ks), "ks": counts, "values": _listed(left)}


def _jump(heights: Floats, ks: list[int]) -> dict[str, Any]:
    """How far the tree runs with K branches, given its heights from the top down."""
    lengths = -np.diff(heights, append=0.0)[np.array(ks) - 2]
    return {"k": best(lengths, ks), "ks": ks, "values": _listed(lengths)}


def _listed(values: Floats) -> list[float | None]:
    return [float(value) if np.isfinite(value) else None for value in values]
