"""From the source files to a ledger that has passed its gate."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from banksom.ledger import Ledger, ingest
from banksom.ledger.gate import check_ledger
from banksom.run import Run
from banksom.settings import Settings
from banksom.tasks.stage import stage
from banksom.workspace import Workspace


@task(task_run_name="ingest", cache_policy=NO_CACHE, persist_result=False)
def ingest_extracts(settings: Settings, workspace: Workspace) -> Ledger:
    return ingest(settings, workspace)


@stage("ledger gate")
def gate_ledger(run: Run, ledger: Ledger) -> None:
    check_ledger(run, ledger)
