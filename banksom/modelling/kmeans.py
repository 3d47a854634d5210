"""The recipe for a bank without personas that recur: compact segments in its principal components.

No step makes a yes-or-no choice that one sample could make differently from another: features
and components are weighted down, never dropped.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.cluster import KMeans

from banksom.arrays import Floats
from banksom.catalogue import Catalogue, Feature
from banksom.cluster.pca import pca
from banksom.cluster.threads import single_threaded_openmp
from banksom.cluster.ward import cut, map_linkage
from banksom.modelling.columns import standardise
from banksom.modelling.model import Cut, Map, segment_means
from banksom.modelling.preparation import Matrix, Preparation, Training, correlations

Z_LIMIT = 1.5
"""Tight, or the few users of a rare channel would draw a segment to themselves."""
SCALE = (-Z_LIMIT, Z_LIMIT)
HIGHEST_CORRELATION = 1.0
WEIGHTED_UNITS = True
COMPONENTS = 20
LONGEST_SIDE = 16
CLIENTS_A_UNIT = 4
EPOCHS = 12
RESTARTS = 6
MOST_CLIENTS_CUT = 60_000


def prepare(
    training: pd.DataFrame, catalogue: Catalogue, horizon: int
) -> tuple[Preparation, dict[str, str]]:
    scaling, dropped = standardise(training, catalogue, horizon, Z_LIMIT)
    if not scaling.columns:
        return scaling, dropped
    emphasis = np.array([_emphasis(catalogue[column.feature]) for column in scaling.columns])
    return replace(scaling, projection=_weighted_pca(scaling.scaled(training).T, emphasis)), dropped


def _emphasis(feature: Feature) -> float:
    """Tastes tell most. A feature that stands alone, such as recency, would get too much weight."""
    return 1.5 if feature.category else 0.5 if feature.is_beyond_thesis else 1


def _weighted_pca(z: Matrix, emphasis: Floats) -> Matrix:
    correlation = correlations(z)
    # Seven features that say the same thing count as one.
    weights = emphasis * np.square(correlation).sum(axis=1) ** -0.5
    spread = weights * z.std(axis=1)
    variances, axes = pca(correlation * np.outer(spread, spread))
    # The first component left out is taken as noise, and every other loses that much variance.
    # So it hardly matters which of two close components falls on which side of the cut.
    noise = variances[COMPONENTS] if len(variances) > COMPONENTS else 0
    noise = np.clip(noise, 0, variances[0] / 2)
    kept = np.count_nonzero(variances[:COMPONENTS] - noise > 1e-6 * variances[0])
    axes = axes[:, :kept] * np.sqrt(1 - noise / variances[:kept])
    return np.asarray(weights[:, None] * axes, np.float32)


def map_size(points: Matrix, k: int, sample: int) -> tuple[int, int, int]:
    side = min(LONGEST_SIDE, math.isqrt(len(points) // CLIENTS_A_UNIT))
    side = max(side, math.isqrt(2 * k) + 1)
    return side, side, EPOCHS


def cuts(training: Training, som: Map, most: int, seed: int) -> Callable[[int], Cut]:
    tree = map_linkage(som.codebook, som.hits)
    return lambda k: compact_cut(training.points, som, tree, k, seed)


def compact_cut(points: Matrix, som: Map, tree: Floats, k: int, seed: int) -> Cut:
    """The best k-means of the clients, from the branches of Ward's `tree` and from restarts."""
    clients, prototypes = (
        x.astype(np.float64) for x in (points[:MOST_CLIENTS_CUT], som.prototypes)
    )
    starts = [segment_means(som.prototypes, cut(tree, k))]
    random = np.random.RandomState(seed)
    # On a small bank, scikit-learn would take longer to check each call than to fit.
    unchecked = config_context(assume_finite=True, skip_parameter_validation=True)
    with single_threaded_openmp(), unchecked:
        for _ in range(RESTARTS):
            restart = KMeans(k, n_init=2, random_state=random)
            starts.append(restart.fit(prototypes, sample_weight=som.weights).cluster_centers_)
        fits = [KMeans(k, init=start, n_init=1, max_iter=60).fit(clients) for start in starts]
    best = min(fits, key=lambda fit: fit.inertia_)
    return Cut(best.cluster_centers_.astype(np.float32), np.arange(k))
