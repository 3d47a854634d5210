"""From the ledger to the features, and to what has become of the earlier segments."""

from dataclasses import replace

from prefect import unmapped
from prefect.futures import PrefectFutureList

from banksom.features.clients import Clients, select_clients
from banksom.features.partials import Partials, build_bucket, plan_partials
from banksom.features.partials.gate import measure_partials
from banksom.features.store import FeatureTables
from banksom.features.tables import write_features
from banksom.features.windows import require_window
from banksom.gates import pass_gate
from banksom.ledger import Ledger
from banksom.modelling.samples import published_horizon
from banksom.profiles.outcomes import Outcomes, write_outcomes
from banksom.records import StageResult
from banksom.reuse import reusing
from banksom.suites.gate import pass_features_suite
from banksom.tasks.delivery import ClientTable
from banksom.tasks.runner import finished, metered, shared
from banksom.tasks.stage import stage
from banksom.tracking.history import History
from banksom.workspace.run import Run


@stage("plan partials")
def plan_buckets(run: Run, ledger: Ledger) -> Partials:
    require_window(run.settings, ledger, run.month)
    return plan_partials(run.settings, run.workspace, ledger, run.month)


@stage("partials of bucket {bucket}", is_portable=True)
def summarise_bucket(run: Run, ledger: Ledger, planned: Partials, bucket: int) -> StageResult:
    build_bucket(run.settings, run.workspace, ledger, planned, bucket)
    return StageResult()


def summarise_buckets(
    run: Run, ledger: Ledger, planned: Partials
) -> PrefectFutureList[StageResult]:
    each = unmapped(shared(run, planned.buckets))
    rows = sum(map(ledger.count_rows, planned.missing_months()))
    with reusing():
        buckets = summarise_bucket.map(
            each, unmapped(ledger), unmapped(planned), range(planned.buckets)
        )
        return finished(metered(buckets, f"{run.month} summing up", rows))


@stage("partials gate", is_portable=True)
def check_partials(
    run: Run, ledger: Ledger, planned: Partials, buckets: list[StageResult]
) -> Partials:
    measured = measure_partials(run.settings, ledger, planned, run.month, run.work)
    return replace(planned, gates=pass_gate("partials", measured, run.month))


@stage("eligibility")
def find_eligible_clients(run: Run, partials: Partials) -> Clients:
    return select_clients(run.settings, partials, run.month, run.folder, run.work)


@stage("features")
def build_features(
    run: Run,
    ledger: Ledger,
    partials: Partials,
    clients: Clients,
    table: ClientTable,
    history: History,
) -> FeatureTables:
    model = history.standing_model()
    standing = model.features if model else []
    horizon = published_horizon(history.in_force(run.settings))
    features, measured = write_features(
        run.settings,
        ledger,
        partials,
        clients,
        table.file,
        run.month,
        standing,
        horizon,
        run.folder,
        run.work,
    )
    gates = pass_gate("features", measured, run.month)
    gates |= pass_features_suite(run.settings, features.files, run.month, run.work, run.folder)
    return replace(features, gates=gates)


@stage("outcomes")
def follow_clients(
    run: Run, history: History, partials: Partials, clients: Clients, features: FeatureTables
) -> Outcomes:
    return write_outcomes(run.settings, history, partials, clients, features, run.folder, run.work)
