"""One fit: clean its sample, train its map, and cut the map into segments."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from banksom.cluster import SOM
from banksom.cluster.nearest import nearest
from banksom.cluster.ward import cut, ward_linkage
from banksom.errors import BanksomError
from banksom.modelling import thesis
from banksom.modelling.model import Map, Model
from banksom.modelling.outliers import box_plot_limits, fixed_limits, is_outlier
from banksom.modelling.preparation import Matrix, Preparation
from banksom.modelling.samples import Fit, draw_samples, list_fits, read_sample
from banksom.modelling.storage import model_id, save_model
from banksom.run import Run
from banksom.settings.model import Limits


@dataclass(frozen=True)
class Training:
    """A cleaned sample."""

    features: pd.DataFrame
    count_outliers: int
    outlier_limits: dict[str, Limits]
    preparation: Preparation
    dropped: dict[str, str]
    points: Matrix


def plan(run: Run) -> list[Fit]:
    draw_samples(run, run.settings.model.k)
    return list_fits(run.settings, run.settings.model.k)


def clean_sample(run: Run, fit: Fit) -> Training:
    sample = read_sample(run, fit)
    fixed = fixed_limits(run.settings.model.outlier_limits, fit.horizon)
    limits = {name: fixed[name] for name in fixed if name in sample} or box_plot_limits(sample)
    features = sample[~is_outlier(sample, limits)]
    if len(features) < fit.k:
        raise BanksomError(
            f"model.outlier_limits leaves {len(features)} of the {len(sample)} clients of "
            f"{fit.name}, too few for {fit.k} segments. Widen the limits, or remove them."
        )
    preparation, dropped = thesis.prepare(features)
    points = preparation.apply(features)
    _require_distinct(run, fit, points)
    return Training(features, len(sample) - len(features), limits, preparation, dropped, points)


def _require_distinct(run: Run, fit: Fit, points: Matrix) -> None:
    # The first rows settle it for any real bank, without sorting the whole sample.
    for rows in (points[:1000], points):
        distinct = len(np.unique(rows, axis=0))
        if distinct >= fit.k:
            return
    raise BanksomError(
        f"The {len(points)} clients of {fit.name} in {run.month} show {distinct} distinct "
        f"behaviours, too few for {fit.k} segments. Lower model.k, or check that the amount and "
        "type columns are mapped as you meant."
    )


def train_map(run: Run, fit: Fit, points: Matrix) -> Map:
    threads = run.settings.resources.threads
    rows, cols = thesis.grid_shape(points, thesis.count_units(len(points), fit.k))
    seed = np.random.SeedSequence([run.settings.model.seed, fit.horizon, fit.sample])
    som = SOM(
        rows=rows,
        cols=cols,
        epochs=thesis.count_epochs(fit.sample),
        random_state=int(seed.generate_state(1)[0]),
        n_threads=threads,
    ).fit(points)
    if np.count_nonzero(som.hits_) >= fit.k:
        return Map(rows, cols, som.codebook_.astype(np.float32), som.hits_)
    # A handful of clients can fill fewer units than there are segments: they become the units.
    distinct = np.unique(points, axis=0)
    units = min(len(distinct), thesis.UNITS_A_SEGMENT * fit.k)
    codebook = distinct[np.linspace(0, len(distinct) - 1, units).round().astype(int)]
    hits = np.bincount(nearest(points, codebook, threads)[0], minlength=units)
    return Map(units, 1, codebook, hits)


def train_model(run: Run, fit: Fit, training: Training) -> Model:
    som = train_map(run, fit, training.points)
    prototypes, hits = som.codebook[som.hits > 0], som.hits[som.hits > 0]
    clusters = np.unique(cut(ward_linkage(prototypes), fit.k), return_inverse=True)[1]
    largest_first = np.argsort(-np.bincount(clusters, hits), kind="stable")
    return Model(
        recipe=run.settings.model.recipe,
        month=run.month,
        horizon=fit.horizon,
        outlier_limits=training.outlier_limits,
        preparation=training.preparation,
        map=som,
        centres=prototypes,
        centre_segments=(largest_first.argsort()[clusters] + 1).astype(np.int16),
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
