"""Label the clients with every fit, compare the fits, and give each client its segment."""

from banksom.gates import pass_gate
from banksom.modelling.labelling import write_labels
from banksom.modelling.measures import measure_labels
from banksom.modelling.planning import note_fixed_k
from banksom.modelling.samples import Fit
from banksom.modelling.stability import label_by_fit, write_stability
from banksom.modelling.support import note_support
from banksom.run import Run
from banksom.tasks.stage import stage


@stage("label by {fit.name}")
def label_with_fit(run: Run, fit: Fit) -> None:
    label_by_fit(run, fit)


@stage("compare fits")
def compare_fits(run: Run, fits: list[Fit]) -> None:
    write_stability(run, fits)
    note_support(run, fits)
    note_fixed_k(run)


@stage("assign segments")
def assign_segments(run: Run, fits: list[Fit]) -> None:
    model = write_labels(run, fits)
    pass_gate(run, "labels", measure_labels(run, model.k))
