"""From Ward's cut of the map to boundaries that do not depend on where its units fell."""

import numpy as np
from scipy.special import softmax
from sklearn.cluster import KMeans

from banksom.arrays import Floats
from banksom.cluster.threads import single_threaded_openmp
from banksom.cluster.ward import cut, map_linkage
from banksom.modelling.model import Cut, Map, segment_means

RESTARTS = 6
RIDGE = 0.8
"""Added to every variance within segments, as a share of the K-th component's variance. With
less, segments form on whether a client uses one channel, which is all-or-nothing and so tight."""
HARDNESS = 2.3
"""Makes up for the ridge, which alone would blur neighbouring segments into one."""
ROUNDS = 40
TOLERANCE = 5e-4


def kmeans_centres(clients: Floats, som: Map, k: int, seed: int) -> Floats:
    """The best k-means centres of the clients, from Ward's centres and from restarts on the map."""
    prototypes = som.prototypes.astype(np.float64)
    starts = [segment_means(som.prototypes, cut(map_linkage(som.codebook, som.hits), k))]
    random = np.random.RandomState(seed)
    with single_threaded_openmp():
        for _ in range(RESTARTS):
            restart = KMeans(k, n_init=2, random_state=random)
            starts.append(restart.fit(prototypes, sample_weight=som.weights).cluster_centers_)
        fits = [KMeans(k, init=start, n_init=1, max_iter=60).fit(clients) for start in starts]
    return np.asarray(min(fits, key=lambda fit: fit.inertia_).cluster_centers_)


def discriminant_cut(clients: Floats, centres: Floats) -> Cut:
    """Regularised discriminant analysis of soft segments, repeated until they stop moving.

    Clients of one segment differ a lot in some ways, such as income, and those ways should count
    for little in telling segments apart. This is EM for equal Gaussians that share a covariance.
    """
    k = len(centres)
    plain = Cut(centres.astype(np.float32), np.arange(k))
    before = plain.clusters_at(clients)
    sizes = np.bincount(before, minlength=k)
    if sizes.min() == 0:
        return plain
    middle = clients.mean(axis=0)
    centred = np.ascontiguousarray((clients - middle).T)
    total = centred @ centred.T / len(clients)
    variances = total.diagonal()
    ridge = RIDGE * max(variances[:k][-1], 0.01 * variances.max()) * np.eye(len(total))

    memberships, means = np.eye(k)[:, before], np.zeros_like(centres)
    for _ in range(ROUNDS):
        mass = memberships.sum(axis=1) + 1e-9
        last, means = means, memberships @ centred.T / mass[:, None]
        precision = np.linalg.inv(total - (means.T * mass) @ means / len(clients) + ridge)
        if np.square(means - last).sum() < TOLERANCE**2 * variances.sum():
            break
        slopes = HARDNESS * means @ precision
        scores = slopes @ centred - (slopes * means).sum(axis=1, keepdims=True) / 2
        memberships = softmax(scores, axis=0)

    # Only the K - 1 directions between the centres decide which is nearest.
    whitening = np.linalg.cholesky(precision)
    between = np.linalg.qr(((means[1:] - means[0]) @ whitening).T)[0]
    metric = (whitening @ between).astype(np.float32)
    refined = Cut(((means + middle) @ metric).astype(np.float32), plain.clusters, metric)
    after = np.bincount(refined.clusters_at(clients), minlength=k)
    return refined if (3 * after >= sizes).all() else plain
