"""Whether the data supports segments at all.

Stability cannot tell: k-means cuts one long cloud in the same places every time. Nor can the gap
statistic, which finds groups in any bank where some clients never use a channel. So the clients
are compared with one Gaussian cloud of the same shape, as in SigClust (Liu et al. 2008), and must
beat it by more than such incidental lumps do. docs/segments.md gives the figures.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from banksom.arrays import Floats
from banksom.catalogue import Catalogue
from banksom.cluster.threads import single_threaded_blas, single_threaded_openmp
from banksom.modelling import kmeans
from banksom.modelling.fitting import count_distinct
from banksom.modelling.outliers import box_plot_limits, is_outlier
from banksom.modelling.preparation import Preparation
from banksom.modelling.trials import Trials
from banksom.second_process import aside

CLIENTS = 4000
LARGEST_K = 5
"""More clusters gain mostly on the lumps; a bank with more groups shows them at this K too."""
LEAST_SEPARATION = 1.2
MIXTURE_CLIENTS = 100
"""A mixture finds groups among fewer by chance."""
HIGHEST_SEPARATION = 100.0


def begin_separation(mixture: Trials) -> Callable[[], float | None]:
    """How many times as well the clients divide as one cloud does, by the better of two measures.

    k-means misses groups of very unequal size, and the mixture those that overlap much. Neither
    uses the thesis recipe, whose flags make groups of any data. None if the clients are too few.
    It begins in the second process: call what is returned for the figure.
    """
    seed, sample = mixture.settings.model.seed, mixture.clients[:CLIENTS]
    by_kmeans = aside(kmeans_separation, sample, mixture.catalogue, mixture.fit.horizon, seed)

    def better() -> float | None:
        if (compact := by_kmeans()) is None:
            return None
        is_enough = len(mixture.clients) >= MIXTURE_CLIENTS
        likelihood = math.exp(max(mixture.gains.values())) if is_enough else 0
        return min(max(compact, likelihood), HIGHEST_SEPARATION)

    return better


@single_threaded_blas()
def kmeans_separation(
    sample: pd.DataFrame, catalogue: Catalogue, horizon: int, seed: int
) -> float | None:
    """The Calinski-Harabasz index of k-means as a multiple of one cloud's, at the best K."""
    typical = sample[~is_outlier(sample, box_plot_limits(sample))]
    preparation = kmeans.prepare(typical, catalogue, horizon)[0]
    points = preparation.apply(typical).astype(np.float64)
    ks = range(2, min(count_distinct(points, LARGEST_K), len(points) // 10) + 1)
    if not ks:
        return None
    rng = np.random.default_rng(seed)
    # A small sample's chance gains vary, so it is compared with several clouds.
    count_clouds = min(5, CLIENTS // len(points) or 1)
    clouds = [_one_cloud(typical, preparation, points, rng) for _ in range(count_clouds)]
    ratios = [
        _between_to_within(points, k, seed)
        / np.mean([_between_to_within(cloud, k, seed) for cloud in clouds])
        for k in ks
    ]
    return float(max(ratios))


def _one_cloud(
    sample: pd.DataFrame, preparation: Preparation, points: Floats, rng: np.random.Generator
) -> Floats:
    """Gaussian before the clip, because clipping alone makes any cloud easier to cut."""
    z = replace(preparation, clip=None).scaled(sample)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(z.T)))
    drawn = rng.normal(size=z.shape) @ (axes * np.sqrt(variances.clip(0))).T
    cloud = drawn.clip(-kmeans.Z_LIMIT, kmeans.Z_LIMIT) @ np.asarray(preparation.projection)
    # Give it the very spread that the clients have along their components.
    own_axes = np.linalg.cholesky(np.cov(cloud.T) + 1e-9 * np.eye(cloud.shape[1]))
    return np.asarray(np.linalg.solve(own_axes, cloud.T).T * points.std(axis=0))


def _between_to_within(points: Floats, k: int, seed: int) -> float:
    with single_threaded_openmp():
        within = KMeans(k, n_init=4, max_iter=40, random_state=seed).fit(points).inertia_
    total = points.var(axis=0).sum() * len(points)
    return float((total - within) / max(within, 1e-9 * total))
