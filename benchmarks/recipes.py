"""Ways to segment a table of features. Each is fitted to some clients, and then labels any."""

from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from banksom.catalogue.features import TENURE
from banksom.cluster.pca import pca
from banksom.modelling import gaussians, mixture, topics
from banksom.modelling.fitting import clean, train_model
from banksom.modelling.recipe_choice import choose_recipe
from banksom.modelling.samples import Fit
from banksom.modelling.trials import Trials
from banksom.months import Month
from banksom.settings import Settings

SETTINGS = Settings.model_validate({"resources": {"threads": 1}})


def default_trials(table, catalogue):
    return choose_recipe(SETTINGS, Trials(SETTINGS, catalogue, table, "mixture"), None)[0]


def banksom(recipe, year, table, horizon, catalogue, k, truth):
    """As in a run, the default chooses its recipe on the `year`'s features."""
    recipe = default_trials(year, catalogue).recipe if recipe == "stable" else recipe
    fit = Fit(horizon, 1, k, recipe)
    training = clean(SETTINGS, catalogue, fit, table)
    return train_model(SETTINGS, Month.parse("2025-12"), fit, training).predict


def scikit_learn(make_steps, year, table, horizon, catalogue, k, truth):
    logs = FunctionTransformer(lambda values: np.log1p(values.clip(lower=0)))
    return make_pipeline(logs, StandardScaler(), *make_steps(k)).fit(table, truth).predict


CEILING = "supervised ceiling"
RIVALS = {
    "default": partial(banksom, "stable"),
    "plain k-means": partial(scikit_learn, lambda k: [KMeans(k, n_init=10, random_state=0)]),
    "Gaussian mixture": partial(
        scikit_learn,
        lambda k: [PCA(10, random_state=0), GaussianMixture(k, reg_covar=1e-3, random_state=0)],
    ),
    "thesis": partial(banksom, "thesis"),
    CEILING: partial(scikit_learn, lambda k: [LogisticRegression(C=0.3, max_iter=300)]),
}


def without(*changes, drop=()):
    """The mixture recipe, with parts of its modules replaced."""

    def fit(year, table, *others):
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(patch.object(*change))
            return banksom("mixture", year, table.drop(columns=[*drop], errors="ignore"), *others)

    return fit


def _principal_components(covariance, _):
    return pca(covariance)[1][:, : topics.COMPONENTS]


def _kmeans_groups(points, som, most):
    return KMeans(mixture.FIRST_GROUPS, n_init=1, random_state=0).fit_predict(points)


def _no_breadth(_):
    return lambda differences: np.ones(len(differences))


STEPS = {
    "the whole mixture recipe": without(),
    "principal components for shared ones": without(
        (mixture, "shared_components", _principal_components)
    ),
    "topics that repeat each other kept apart": without(
        (topics, "SAME_ROWS", {}), (topics, "SAME_ROWS_CORRELATION", 2)
    ),
    "months before joining counted": without(drop=[TENURE]),
    "every feature at full weight": without((mixture, "_weights", lambda *_: np.float32(1))),
    "k-means for the map and its tree": without((mixture, "first_groups", _kmeans_groups)),
    "the tree cut straight into K": without((mixture, "count_first_groups", lambda *x: x[-1])),
    "habits merged no sooner": without((mixture, "_share_beyond_one_topic", _no_breadth)),
    "no EM": without((gaussians.Clients, "refine", lambda _, start, rounds: start)),
}
