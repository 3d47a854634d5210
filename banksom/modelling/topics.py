"""What a client's topics have in common. A persona shows across topics, a private habit in one.

The components are those of generalised canonical correlation analysis, in its SUMCOR form
(Kettenring 1971), with a ridge.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from banksom.arrays import Floats, Indices
from banksom.catalogue import Catalogue
from banksom.cluster.pca import pca
from banksom.modelling.preparation import Column

SAME_ROWS = {
    "Large payments": "Money in, out",
    "Large receipts": "Money in, out",
    "Regularity": "Payments in",
    "Recency": "Activity",
    "Loans": "Other payments",
    "Disputes": "Refusals",
    "Pace": "Balance",
    "Overdraft": "Balance",
}
"""Topics that go together by arithmetic, whoever the client is. They count as one."""
SAME_ROWS_CORRELATION = 0.9
RIDGE = 0.5
"""Keeps a topic's minor axes minor. It is a share of the variance of the topic's features."""
COMPONENTS = 14
WITHIN_TOPICS = 0.001
"""A trace of each topic's own variance, so that a bank with one topic has components too."""


def group_by_topic(columns: Sequence[Column], catalogue: Catalogue, covariance: Floats) -> Indices:
    """A number for each column's topic.

    A category or an own feature joins a topic that it merely repeats, as the category "savings"
    does where it is on every stop order and on nothing else.
    """
    features = [catalogue[column.feature] for column in columns]
    labels = [catalogue.topic_of(each.name).label for each in features]
    is_added = np.array([bool(each.category or each.is_own) for each in features])
    named = pd.MultiIndex.from_arrays([is_added, [SAME_ROWS.get(each, each) for each in labels]])
    topics = named.factorize()[0]
    spread = np.sqrt(covariance.diagonal())
    closeness = abs(covariance / np.outer(spread, spread))
    # Two categories never share a row, so what they have in common is the clients' doing.
    is_category = np.array([bool(each.category) for each in features])
    is_channel = np.array([bool(each.channel) for each in features])
    closeness[np.ix_(is_category, ~is_channel)] = 0
    for topic in np.unique(topics[is_added]):
        to_earlier = closeness[topics == topic].max(axis=0) * (topics < topic)
        if to_earlier.max() > SAME_ROWS_CORRELATION:
            topics[topics == topic] = topics[to_earlier.argmax()]
    return np.unique(topics, return_inverse=True)[1]


def whitening(covariance: Floats, topics: Indices) -> Floats:
    """Gives each topic the same weight, however many features it has."""
    matrix = np.zeros_like(covariance)
    for topic in np.unique(topics):
        block = np.ix_(topics == topic, topics == topic)
        variances, axes = pca(covariance[block])
        matrix[block] = axes / np.sqrt(variances + RIDGE * len(variances)) @ axes.T
    return matrix


def shared_components(covariance: Floats, topics: Indices) -> Floats:
    """A projection on the leading axes of the covariance between topics."""
    white = whitening(covariance, topics)
    is_within = topics[:, None] == topics
    shared, axes = pca(white @ covariance @ white * np.where(is_within, WITHIN_TOPICS, 1))
    # Each loses as much as the first one left out has, so that none enters abruptly.
    shared = shared[:COMPONENTS] - (shared[COMPONENTS] if len(shared) > COMPONENTS else 0)
    kept = max(1, np.count_nonzero(shared > 1e-6 * shared[0]))
    return np.asarray(white @ axes[:, :kept] * np.sqrt(shared[:kept].clip(1e-12)))
