"""Whether the data supports segments at all.

Stability cannot tell: k-means cuts one long cloud in the same places every time. Nor can the gap
statistic, which finds groups in any bank where some clients never use a channel. So the clients
are compared with one Gaussian cloud of the same shape, as in SigClust (Liu et al. 2008), and must
beat it by more than such incidental lumps do. docs/segments.md gives the figures.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from banksom.arrays import Floats
from banksom.catalogue import STANDARD, Catalogue
from banksom.cluster.threads import single_threaded_blas, single_threaded_openmp
from banksom.modelling import stable
from banksom.modelling.fitting import count_distinct
from banksom.modelling.outliers import box_plot_limits, is_outlier
from banksom.modelling.preparation import Preparation
from banksom.records import Support

CLIENTS = 4000
LARGEST_K = 5
"""More clusters gain mostly on the lumps; a bank with more groups shows them at this K too."""
LEAST_SEPARATION = 1.2
LEAST_STABILITY = 0.4
HIGHEST_SEPARATION = 100.0


@single_threaded_blas()
def separation(
    sample: pd.DataFrame, seed: int = 0, catalogue: Catalogue = STANDARD
) -> float | None:
    """The Calinski-Harabasz index of k-means as a multiple of one cloud's, at the best K.

    Always in the stable recipe's space: the thesis recipe's flags make groups of any data.
    None if the clients are too few to tell.
    """
    typical = sample[~is_outlier(sample, box_plot_limits(sample))]
    preparation = stable.prepare(typical, catalogue)[0]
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
    return float(min(max(ratios), HIGHEST_SEPARATION))


def _one_cloud(
    sample: pd.DataFrame, preparation: Preparation, points: Floats, rng: np.random.Generator
) -> Floats:
    """Gaussian before the clip, because clipping alone makes any cloud easier to cut."""
    z = replace(preparation, clip=None).scaled(sample)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(z.T)))
    drawn = rng.normal(size=z.shape) @ (axes * np.sqrt(variances.clip(0))).T
    cloud = drawn.clip(-stable.Z_LIMIT, stable.Z_LIMIT) @ np.asarray(preparation.projection)
    # Give it the very spread that the clients have along their components.
    own_axes = np.linalg.cholesky(np.cov(cloud.T) + 1e-9 * np.eye(cloud.shape[1]))
    return np.asarray(np.linalg.solve(own_axes, cloud.T).T * points.std(axis=0))


def _between_to_within(points: Floats, k: int, seed: int) -> float:
    with single_threaded_openmp():
        within = KMeans(k, n_init=4, max_iter=40, random_state=seed).fit(points).inertia_
    total = points.var(axis=0).sum() * len(points)
    return float((total - within) / max(within, 1e-9 * total))


def judge_support(
    sample: pd.DataFrame, between_samples: float | None, seed: int, catalogue: Catalogue
) -> Support:
    found = separation(sample[:CLIENTS], seed, catalogue)
    figure = found and f"{found:.2f} times as well as one cloud does; {LEAST_SEPARATION} is needed"
    is_steady = between_samples is None or between_samples >= LEAST_STABILITY
    if found is None:
        sentence = "The segments are not supported by the data: there are too few clients to tell."
    elif found < LEAST_SEPARATION:
        sentence = (
            f"The segments are not supported by the data: the clients divide only {figure}. "
            "Treat the segments as slices of one group."
        )
    elif not is_steady:
        sentence = (
            "The segments are not supported by the data: other samples give other segments "
            f"(adjusted Rand {between_samples:.2f}; {LEAST_STABILITY} is needed)."
        )
    else:
        sentence = f"The data supports segments: the clients divide {figure}."
    is_supported = found is not None and found >= LEAST_SEPARATION and is_steady
    return Support(is_supported, sentence, found, LEAST_SEPARATION)
