"""One fit: clean its sample, train its map, and cut the map into segments."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.cluster.methods import METHODS, Partitions
from banksom.cluster.threads import single_threaded_blas
from banksom.errors import BanksomError
from banksom.modelling import stable, thesis
from banksom.modelling.maps import train_map
from banksom.modelling.model import Cut, Map, Model, segment_means
from banksom.modelling.outliers import box_plot_limits, fixed_limits, is_outlier
from banksom.modelling.preparation import Matrix, Preparation
from banksom.modelling.samples import Fit, read_sample
from banksom.modelling.storage import model_id, save_model
from banksom.run import Run
from banksom.settings import Settings
from banksom.settings.model import Limits

# Each has `prepare`, `map_size` and `cut_map`.
RECIPES = {"stable": stable, "thesis": thesis}


class TooFewClientsError(BanksomError):
    """A sample cannot fill the segments that were asked for."""


@dataclass(frozen=True)
class Training:
    """A cleaned sample."""

    features: pd.DataFrame
    count_outliers: int
    outlier_limits: dict[str, Limits]
    preparation: Preparation
    dropped: dict[str, str]
    points: Matrix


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
    }


def clean_sample(run: Run, fit: Fit) -> Training:
    return clean(run, fit, read_sample(run, fit))


def clean(run: Run, fit: Fit, sample: pd.DataFrame) -> Training:
    fixed = fixed_limits(run.settings.model.outlier_limits, fit.horizon)
    limits = {name: fixed[name] for name in fixed if name in sample} or box_plot_limits(sample)
    features = sample[~is_outlier(sample, limits)]
    if len(features) < fit.k:
        raise TooFewClientsError(
            f"model.outlier_limits leaves {len(features)} of the {len(sample)} clients of "
            f"{fit.name}, too few for {fit.k} segments. Widen the limits, or remove them."
        )
    with single_threaded_blas():
        preparation, dropped = RECIPES[run.settings.model.recipe].prepare(features)
    points = preparation.apply(features)
    if (distinct := count_distinct(points, fit.k)) < fit.k:
        raise TooFewClientsError(
            f"The {len(points)} clients of {fit.name} in {run.month} show {distinct} distinct "
            f"behaviours, too few for {fit.k} segments. Lower model.k, or check that the amount "
            "and type columns are mapped as you meant."
        )
    return Training(features, len(sample) - len(features), limits, preparation, dropped, points)


def count_distinct(points: NDArray[Any], enough: int) -> int:
    # The first rows settle it for any real bank, without sorting the whole sample.
    if len(np.unique(points[:1000], axis=0)) >= enough:
        return enough
    return min(enough, len(np.unique(points, axis=0)))


def _seed(run: Run, fit: Fit) -> int:
    entropy = [run.settings.model.seed, fit.horizon, fit.sample]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0])


def fit_map(run: Run, fit: Fit, points: Matrix) -> Map:
    settings, threads = run.settings.model, run.settings.resources.threads
    with single_threaded_blas():
        size = RECIPES[settings.recipe].map_size(points, fit.k, fit.sample)
        return train_map(points, settings.map, size, fit.k, _seed(run, fit), threads)


def cut_map(run: Run, fit: Fit, points: Matrix, som: Map) -> Cut:
    """Into `fit.k` clusters, by the recipe's own method unless the settings name another."""
    settings, seed = run.settings.model, _seed(run, fit)
    with single_threaded_blas():
        if settings.method is None:
            own: Cut = RECIPES[settings.recipe].cut_map(points, som, fit.k, seed)
            return own
        weights = som.weights_under(settings.recipe)
        parts = Partitions(METHODS[settings.method], som.prototypes, seed, weights)
        return Cut(som.prototypes, parts(fit.k))


def train_model(run: Run, fit: Fit, training: Training) -> Model:
    som = fit_map(run, fit, training.points)
    cut = cut_map(run, fit, training.points, som)
    clusters = cut.clusters_at(training.points, run.settings.resources.threads)
    largest_first = np.argsort(-np.bincount(clusters, minlength=fit.k), kind="stable")
    points = cut.place(training.points)
    means = segment_means(points, clusters)[np.unique(clusters, return_inverse=True)[1]]
    return Model(
        recipe=run.settings.model.recipe,
        month=run.month,
        horizon=fit.horizon,
        settings=shaping_settings(run.settings, fit.horizon),
        outlier_limits=training.outlier_limits,
        preparation=training.preparation,
        map=som,
        cut=replace(cut, clusters=(largest_first.argsort()[cut.clusters] + 1).astype(np.int16)),
        variance=max(float(np.square(points - means).mean(dtype=np.float64)), 1e-9),
    )


def fit_path(run: Run, fit: Fit) -> Path:
    return run.folder / "models" / f"{fit.name}.json"


def store_fit(run: Run, fit: Fit, training: Training, model: Model) -> None:
    save_model(model, fit_path(run, fit))
    run.note(
        f"fits/{fit.name}",
        {
            "id": model_id(model),
            "clients": len(training.points),
            "outliers": training.count_outliers,
            "features": [column.name for column in model.preparation.columns],
            "dropped_features": training.dropped,
            "map": {
                "rows": model.map.rows,
                "cols": model.map.cols,
                "empty_units": int((model.map.hits == 0).sum()),
            },
        },
    )
