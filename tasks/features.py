"""From the ledger to the features."""

from banksom.features.clients import select_clients
from banksom.features.partials import Partials, build_bucket
from banksom.features.partials.gate import gate_partials
from banksom.features.tables import write_features
from banksom.gates import pass_gate
from banksom.ledger import Ledger
from banksom.run import Run
from banksom.tasks.stage import stage


@stage("partials of bucket {bucket}")
def summarise_bucket(run: Run, ledger: Ledger, partials: Partials, bucket: int) -> None:
    build_bucket(run.settings, run.workspace, ledger, partials, bucket)


@stage("partials gate")
def check_partials(run: Run, ledger: Ledger, partials: Partials) -> None:
    gate_partials(run, ledger, partials)


@stage("eligibility")
def find_eligible_clients(run: Run, partials: Partials) -> None:
    select_clients(run, partials)


@stage("features")
def build_features(run: Run, ledger: Ledger, partials: Partials) -> None:
    pass_gate(run, "features", write_features(run, ledger, partials))
