"""Draw the samples, fit a model to each sample on each horizon, and compare the fits."""

from dataclasses import replace

from banksom.features.store import FeatureTables
from banksom.gates import pass_gate
from banksom.modelling.fitting import Fitted, clean, store_fit, train_model
from banksom.modelling.measures import measure_matrix, measure_model
from banksom.modelling.samples import Fit, Samples, draw_samples
from banksom.modelling.stability import Comparison, FitLabels, compare_labels, label_by_fit
from banksom.modelling.verdict import judge
from banksom.tasks.stage import stage
from banksom.tracking.history import History
from banksom.tracking.planning import Plan, plan_fits
from banksom.workspace.run import Run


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


@stage("label by {fitted.fit.name}", is_portable=True)
def label_with_fit(run: Run, features: FeatureTables, fitted: Fitted) -> FitLabels:
    return label_by_fit(fitted, features, run.settings.resources.threads, run.work)


@stage("compare fits", is_portable=True)
def compare_fits(
    run: Run, features: FeatureTables, plan: Plan, by_fit: list[FitLabels]
) -> Comparison:
    labels_file = run.folder / "fit_labels.parquet"
    ids = features.client_ids()
    stability = compare_labels(ids, by_fit, labels_file, run.folder / "stability.csv")
    stability = replace(stability, between_halves=plan.between_halves)
    return Comparison(labels_file, stability, judge(plan.separation, stability))
