"""The recipe that finds personas, small ones too: Gaussians in what the topics have in common.

The map and Ward's tree cut the clients into many small groups. These become a mixture, whose
closest components are merged, again by Ward's criterion, until K are left.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from banksom.arrays import Floats, Indices
from banksom.catalogue import Catalogue, Feature
from banksom.cluster.nearest import nearest
from banksom.cluster.ward import cut, map_linkage
from banksom.modelling import kmeans
from banksom.modelling.columns import standardise
from banksom.modelling.gaussians import Clients
from banksom.modelling.model import Cut, Map, MixtureQuality
from banksom.modelling.preparation import Matrix, Preparation, Training, transform
from banksom.modelling.topics import group_by_topic, shared_components, whitening

Z_LIMIT = 2.5
SCALE = (-Z_LIMIT, Z_LIMIT)
HIGHEST_CORRELATION = 1.0
WEIGHTED_UNITS = True
TWO_TOPIC_RATIOS = (
    *("Ratio_CW_POS", "CW_Util"),
    *("CSWEEP_P90_NumPerc", "CSWEEP_P80_NumPerc", "CSWEEP_P70_NumPerc"),
)
"""They would tie their topics together by arithmetic."""
USUAL_SHARE = 0.6
CHANNEL_AMOUNTS = 0.4
"""The weight of the money spent through a channel, which mostly repeats the income."""
FIRST_GROUPS = 24
CLIENTS_A_GROUP = 10
ROUNDS_A_MERGE = 10
LAST_ROUNDS = 100

map_size = kmeans.map_size


def prepare(
    training: pd.DataFrame, catalogue: Catalogue, horizon: int
) -> tuple[Preparation, dict[str, str]]:
    ratios = {name: "spans two topics" for name in TWO_TOPIC_RATIOS if name in training}
    scaling, dropped = standardise(training, catalogue, horizon, Z_LIMIT, without=ratios)
    if not scaling.columns:
        return scaling, dropped | ratios
    features = [catalogue[column.feature] for column in scaling.columns]
    weights = _weights(transform(training, scaling.columns), features)
    scaling = replace(scaling, scale=scaling.scale / weights)
    covariance = np.atleast_2d(np.cov(scaling.scaled(training).T))
    projection = shared_components(
        covariance, group_by_topic(scaling.columns, catalogue, covariance)
    )
    return replace(scaling, projection=projection.astype(np.float32)), dropped | ratios


def _weights(values: Matrix, features: list[Feature]) -> Matrix:
    """Less for a feature that is 0, or full, for most clients: its few others would form a lump."""
    ends = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
    heap = np.maximum(*((values == end).mean(axis=1) for end in ends))
    weights = np.minimum(1, (1 - heap) / USUAL_SHARE) ** 0.5
    weights[[bool(each.channel) and each.unit == "money" for each in features]] *= CHANNEL_AMOUNTS
    return np.asarray(weights, np.float32)


def cuts(training: Training, som: Map, most: int, seed: int) -> Callable[[int], Cut]:
    points = training.points[: kmeans.MOST_CLIENTS_CUT]
    clients, breadth = Clients(points.astype(np.float64)), _share_beyond_one_topic(training)
    groups = first_groups(points, som, most)
    mixtures = [clients.estimate(np.eye(groups.max() + 1)[:, groups])]

    def cut_into(k: int) -> Cut:
        while len(mixtures[-1].shares) > k:
            mixtures.append(
                clients.merge_closest(clients.refine(mixtures[-1], ROUNDS_A_MERGE), breadth)
            )
        mixture = clients.refine(mixtures[len(mixtures[0].shares) - k], LAST_ROUNDS)
        found = clients.as_cut(mixture)
        if len(np.unique(found.clusters_at(points))) < k:
            # Asked for more segments than there are personas, EM can leave one without clients.
            found = kmeans.compact_cut(points, som, map_linkage(som.codebook, som.hits), k, seed)
        least_breadth = float(breadth(mixture.pairs()[2]).min(initial=1))
        return replace(
            found, quality=MixtureQuality(clients.log_likelihood(mixture), least_breadth)
        )

    return cut_into


def first_groups(points: Matrix, som: Map, most: int) -> Indices:
    branches = cut(map_linkage(som.codebook, som.hits), count_first_groups(points, som, most))
    return np.asarray(branches[nearest(points, som.prototypes, 1)[0]], np.intp)


def count_first_groups(points: Matrix, som: Map, most: int) -> int:
    """Enough that a small persona starts with a group of its own."""
    possible = min(len(som.prototypes), len(points) // CLIENTS_A_GROUP)
    return max(most, min(max(FIRST_GROUPS, 2 * most), possible))


def _share_beyond_one_topic(training: Training) -> Callable[[Floats], Floats]:
    """Of a difference between two groups. Near 0, they are one persona with and without a habit."""
    preparation = training.preparation
    scaled = preparation.scaled(training.features[: kmeans.MOST_CLIENTS_CUT])
    covariance = np.atleast_2d(np.cov(scaled.T))
    topics = group_by_topic(preparation.columns, training.catalogue, covariance)
    projection = np.asarray(preparation.projection, np.float64)
    # The regression of the whitened features on the points.
    moments = projection.T @ covariance
    loadings = np.linalg.lstsq(moments @ projection, moments @ whitening(covariance, topics))[0]

    def share(differences: Floats) -> Floats:
        by_topic = np.square(differences @ loadings) @ np.eye(topics.max() + 1)[topics]
        return np.asarray(1 - 0.99 * by_topic.max(axis=1) / (by_topic.sum(axis=1) + 1e-12))

    return share
