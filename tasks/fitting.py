"""Draw the samples, and fit a model to each sample on each horizon."""

from banksom.gates import pass_gate
from banksom.modelling.fitting import clean_sample, store_fit, train_model
from banksom.modelling.measures import measure_matrix, measure_model
from banksom.modelling.planning import plan
from banksom.modelling.samples import Fit
from banksom.run import Run
from banksom.tasks.stage import stage


@stage("draw samples")
def plan_fits(run: Run) -> list[Fit]:
    return plan(run)


@stage("fit {fit.name}")
def fit_segments(run: Run, fit: Fit) -> None:
    training = clean_sample(run, fit)
    pass_gate(run, "matrix", measure_matrix(run, fit, training), fit.name)
    model = train_model(run, fit, training)
    pass_gate(run, "model", measure_model(fit, training, model), fit.name)
    store_fit(run, fit, training, model)
