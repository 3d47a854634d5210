"""Keep or replace the standing model, and give each client its segment."""

from banksom.features.clients import Clients
from banksom.features.store import FeatureTables
from banksom.gates import pass_gate
from banksom.io.database import connect
from banksom.modelling.fitting import Fitted, of_published_horizon
from banksom.modelling.samples import Samples
from banksom.modelling.stability import Comparison
from banksom.profiles.features import profile_features
from banksom.profiles.groups import SegmentedFeatures
from banksom.profiles.names import name_segments
from banksom.profiles.renaming import renamings
from banksom.suites.gate import pass_labels_suite
from banksom.tasks.stage import stage
from banksom.tracking import assignment, decision
from banksom.tracking.assignment import Assignment
from banksom.tracking.decision import ChosenModel, Review
from banksom.tracking.history import History
from banksom.tracking.labels import Labels, measure_labels, write_labels
from banksom.workspace.models import MODEL_FILE
from banksom.workspace.results import LABELS_FILE
from banksom.workspace.run import Run


@stage("choose model", is_portable=True)
def choose_model(
    run: Run,
    history: History,
    review: Review,
    fits: list[Fitted],
    comparison: Comparison,
    samples: Samples,
) -> ChosenModel:
    candidate, file = of_published_horizon(run.settings, fits)[0], run.folder / MODEL_FILE
    return decision.choose_model(
        run.settings, history, review, candidate, comparison, samples, file, run.is_refit_new
    )


@stage("assign segments", is_portable=True)
def assign_segments(
    run: Run,
    model: ChosenModel,
    features: FeatureTables,
    samples: Samples,
    comparison: Comparison,
    history: History,
) -> Assignment:
    return assignment.assign_segments(
        run.settings, model, features, samples, comparison, history, run.folder, run.work
    )


@stage("names and labels")
def label_clients(
    run: Run, assigned: Assignment, clients: Clients, features: FeatureTables, history: History
) -> Labels:
    segmented = SegmentedFeatures.of(features, assigned.model.horizon, assigned.file)
    numbers = [each.segment for each in assigned.segments]
    rows, catalogue = profile_features(run.settings, segmented), features.catalogue
    rows.to_parquet(profiles := run.work / "feature_profiles.parquet", index=False)
    names = name_segments(run.settings, rows, catalogue, numbers, assigned.inherited_names)
    renamed = renamings(history, assigned, names, catalogue, segmented.present)
    file = run.folder / LABELS_FILE
    with connect(run.settings.resources, run.work) as db:
        write_labels(db, clients, assigned, names, history, file)
        measured = measure_labels(db, clients, file, max(numbers))
    gates = pass_gate("labels", measured, run.month)
    gates |= pass_labels_suite(run.settings, file, run.month, run.work, run.folder)
    return Labels(file, names, profiles, renamed, gates=gates)
