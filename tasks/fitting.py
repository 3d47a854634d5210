"""Draw the samples, fit a model to each sample on each horizon, and compare the models."""

import logging
import math
from dataclasses import replace
from typing import Any

from prefect import unmapped
from prefect.futures import PrefectFutureList

from banksom.features.partials import Partials
from banksom.features.partials.balances import keep_balances
from banksom.features.store import FeatureTables
from banksom.gates import pass_gate
from banksom.modelling.fitting import Fitted, clean, of_published_horizon, store_fit, train_model
from banksom.modelling.measures import measure_matrix, measure_model
from banksom.modelling.samples import Fit, Samples, draw_samples
from banksom.modelling.stability import Comparison, FitLabels, compare_labels, label_by_fits
from banksom.modelling.storage import load_model
from banksom.modelling.verdict import judge
from banksom.records import StageResult
from banksom.tasks.logs import announce
from banksom.tasks.runner import finished, shared
from banksom.tasks.stage import stage
from banksom.tracking.decision import Review, review_standing
from banksom.tracking.history import History
from banksom.tracking.planning import Plan, plan_fits
from banksom.workspace.archive import Months
from banksom.workspace.run import Run


@stage("closing balances", is_portable=True)
def keep_closing_balances(run: Run, partials: Partials, months: Months) -> StageResult:
    """It runs beside the first of these stages, which leave a core idle."""
    keep_balances(run.settings.resources, run.workspace, partials, months, run.folder)
    return StageResult()


@stage("draw samples", is_portable=True)
def sample_clients(run: Run, features: FeatureTables) -> Samples:
    return draw_samples(run.settings, features, run.month, run.work)


@stage("choose recipe and K", is_portable=True)
def choose_k(run: Run, samples: Samples, history: History) -> Plan:
    return plan_fits(run.settings, samples, history)


@stage("fit {fit.name}", is_portable=True)
def fit_segments(run: Run, samples: Samples, fit: Fit) -> Fitted:
    training = clean(run.settings, samples.catalogue, fit, samples.read(fit.horizon, fit.sample))
    matrix = measure_matrix(run.settings, fit, samples.sizes[fit.sample - 1], training)
    gates = pass_gate("matrix", matrix, run.month, fit.name)
    model = train_model(run.settings, run.month, fit, training)
    gates |= pass_gate("model", measure_model(fit, training, model), run.month, fit.name)
    return replace(store_fit(fit, training, model, run.folder / "models"), gates=gates)


def fit_within_memory(run: Run, samples: Samples, plan: Plan) -> PrefectFutureList[Fitted]:
    """All the fits, in turns if their samples are too large to be held together."""
    resources, count = run.settings.resources, len(plan.fits)
    if samples.memory_gb > resources.memory_gb:
        announce(
            f"A fit of {max(samples.sizes):,} clients takes more than resources.memory_gb. Raise "
            f"that to {math.ceil(samples.memory_gb)}, or lower sampling.fractions.",
            logging.WARNING,
        )
    at_once = count if resources.dask_scheduler else samples.at_once(resources, count)
    fits = PrefectFutureList[Fitted]()  # type: ignore[abstract]
    after: list[Any] = [plan]  # a slice of its fits draws no arrow
    for start in range(0, count, at_once):
        turn = plan.fits[start : start + at_once]
        each = unmapped(shared(run, len(turn)))
        fits += finished(fit_segments.map(each, unmapped(samples), turn, wait_for=after))
    return fits


@stage("label by the fits")
def label_with_fits(run: Run, features: FeatureTables, fits: list[Fitted]) -> FitLabels:
    return label_by_fits(fits, features, run.settings.resources, run.folder / "fit_labels.parquet")


@stage("compare fits", is_portable=True)
def compare_fits(run: Run, plan: Plan, by_fits: FitLabels) -> Comparison:
    stability = compare_labels(by_fits, run.folder / "stability.csv")
    stability = replace(stability, between_halves=plan.between_halves)
    return Comparison(by_fits.file, stability, judge(plan.separation, stability))


@stage("drift", is_portable=True)
def measure_drift(run: Run, history: History, samples: Samples, fits: list[Fitted]) -> Review:
    fresh = [load_model(each.model_file) for each in of_published_horizon(run.settings, fits)]
    return review_standing(run.settings, history, samples, fits[0].fit.k, fresh)
