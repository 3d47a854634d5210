"""One fit: clean its sample, train its map, and cut the map into segments."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.catalogue import Catalogue
from banksom.cluster.methods import METHODS, Partitions
from banksom.cluster.threads import single_threaded_blas
from banksom.errors import BanksomError
from banksom.modelling.maps import train_map
from banksom.modelling.model import Cut, Map, Model, segment_means
from banksom.modelling.outliers import box_plot_limits, fixed_limits, is_outlier
from banksom.modelling.preparation import Matrix, Training
from banksom.modelling.recipes import RECIPES, Recipe
from banksom.modelling.samples import Fit, published_horizon
from banksom.modelling.storage import model_id, save_model
from banksom.months import Month
from banksom.records import FitSummary, StageResult
from banksom.settings import Settings


class TooFewClientsError(BanksomError):
    """A sample cannot fill the segments that were asked for."""


@dataclass(frozen=True)
class Fitted(StageResult):
    fit: Fit
    model_file: Path
    summary: FitSummary


def of_published_horizon(settings: Settings, fits: list[Fitted]) -> list[Fitted]:
    return [each for each in fits if each.fit.horizon == published_horizon(settings)]


def shaping_settings(settings: Settings, horizon: int) -> dict[str, Any]:
    """Beside the recipe, the horizon and K: a change in any of these calls for a new model."""
    limits = fixed_limits(settings.model.outlier_limits, horizon)
    return {
        "model.seed": settings.model.seed,
        "model.method": settings.model.method,
        "model.map": settings.model.map,
        "model.outlier_limits": {name: limit.model_dump() for name, limit in limits.items()},
        "sampling.fractions": settings.sampling.fractions[0],
        "features.money_scale": settings.features.money_scale,
    } | {name: value for name, value in _definitions(settings).items() if value}


def _definitions(settings: Settings) -> dict[str, Any]:
    """What the bank has added or excluded. Words alone change no model."""
    features, source = settings.features, settings.source
    rules = [rule.model_dump(mode="json", exclude={"type"}) for rule in source.category_rules]
    return {
        "source.columns.category": source.columns.category,
        "the categories of source.rules": rules,
        "features.channels": sorted(features.own_channels),
        "features.exclude": sorted(features.exclude),
        "features.from_clients": sorted(features.from_clients),
        "features.monthly": features.own and features.monthly,
        "features.own": {name: [own.sql, own.unit] for name, own in features.own.items()},
    }


def recipe_of(settings: Settings, fit: Fit) -> Recipe:
    return RECIPES[fit.recipe or settings.model.recipe]


def clean(settings: Settings, catalogue: Catalogue, fit: Fit, sample: pd.DataFrame) -> Training:
    fixed = fixed_limits(settings.model.outlier_limits, fit.horizon)
    limits = {name: fixed[name] for name in fixed if name in sample} or box_plot_limits(sample)
    features = sample[~is_outlier(sample, limits)]
    if len(features) < fit.k:
        raise TooFewClientsError(
            f"model.outlier_limits leaves {len(features)} of the {len(sample)} clients of "
            f"{fit.name}, too few for {fit.k} segments. Widen the limits, or remove them."
        )
    with single_threaded_blas():
        preparation, dropped = recipe_of(settings, fit).prepare(features, catalogue, fit.horizon)
    points = preparation.apply(features)
    if (distinct := count_distinct(points, fit.k)) < fit.k:
        raise TooFewClientsError(
            f"The {len(points)} clients of {fit.name} show {distinct} distinct "
            f"behaviours, too few for {fit.k} segments. Lower model.k, or check that the amount "
            "and type columns are mapped as you meant."
        )
    outliers = len(sample) - len(features)
    return Training(features, catalogue, outliers, limits, preparation, dropped, points)


def count_distinct(points: NDArray[Any], enough: int) -> int:
    # The first rows are enough for any real bank, without sorting the whole sample.
    if len(np.unique(points[:1000], axis=0)) >= enough:
        return enough
    return min(enough, len(np.unique(points, axis=0)))


def _seed(settings: Settings, fit: Fit) -> int:
    entropy = [settings.model.seed, fit.horizon, fit.sample]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0])


def fit_map(settings: Settings, fit: Fit, points: Matrix) -> Map:
    model, threads = settings.model, settings.resources.threads
    with single_threaded_blas():
        size = recipe_of(settings, fit).map_size(points, fit.k, fit.sample)
        return train_map(points, model.map, size, fit.k, _seed(settings, fit), threads)


def cuts(settings: Settings, fit: Fit, training: Training, som: Map) -> Callable[[int], Cut]:
    """Into up to `fit.k` clusters, by the recipe's own method unless the settings name another."""
    recipe, seed, method = recipe_of(settings, fit), _seed(settings, fit), settings.model.method
    if method is None:
        with single_threaded_blas():
            return single_threaded_blas()(recipe.cuts(training, som, fit.k, seed))
    weights = som.weights if recipe.WEIGHTED_UNITS else None
    parts = Partitions(METHODS[method], som.prototypes, seed, weights)
    return single_threaded_blas()(lambda k: Cut(som.prototypes, parts(k)))


def train_model(settings: Settings, month: Month, fit: Fit, training: Training) -> Model:
    som = fit_map(settings, fit, training.points)
    cut = cuts(settings, fit, training, som)(fit.k)
    clusters = cut.clusters_at(training.points, settings.resources.threads)
    largest_first = np.argsort(-np.bincount(clusters, minlength=fit.k), kind="stable")
    points = cut.transform(training.points)
    means = segment_means(points, clusters)[np.unique(clusters, return_inverse=True)[1]]
    return Model(
        recipe=settings.model.recipe,
        month=month,
        horizon=fit.horizon,
        settings=shaping_settings(settings, fit.horizon),
        outlier_limits=training.outlier_limits,
        preparation=training.preparation,
        map=som,
        cut=replace(cut, clusters=(largest_first.argsort()[cut.clusters] + 1).astype(np.int16)),
        variance=max(float(np.square(points - means).mean(dtype=np.float64)), 1e-9),
        chosen_recipe=None if fit.recipe == settings.model.recipe else fit.recipe,
    )


def store_fit(fit: Fit, training: Training, model: Model, folder: Path) -> Fitted:
    path = folder / f"{fit.name}.json"
    save_model(model, path)
    som = model.map
    summary = FitSummary(
        id=model_id(model),
        clients=len(training.points),
        outliers=training.count_outliers,
        features=[column.name for column in model.preparation.columns],
        dropped_features=training.dropped,
        map={"rows": som.rows, "cols": som.cols, "empty_units": int((som.hits == 0).sum())},
    )
    return Fitted(fit, path, summary)
