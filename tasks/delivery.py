"""The ledger gate, and the client table that comes with the extracts."""

from dataclasses import dataclass, replace
from pathlib import Path

from banksom.ledger import Ledger
from banksom.ledger.clients import checked_client_table
from banksom.ledger.gate import Delivery, check_ledger
from banksom.operations.sources import table_content
from banksom.records import StageResult
from banksom.suites.gate import pass_ledger_suite
from banksom.tasks.stage import stage
from banksom.workspace.run import Run


@stage("ledger gate")
def check_delivery(run: Run, ledger: Ledger) -> Delivery:
    delivery = check_ledger(run.settings, ledger, run.month, run.workspace.scratch)
    own = pass_ledger_suite(run.settings, ledger, run.month, run.workspace.scratch, run.folder)
    return replace(delivery, gates=delivery.gates | own)


@dataclass(frozen=True)
class ClientTable(StageResult):
    file: Path | None = None
    content: str = ""
    """Its fingerprint."""


@stage("client table")
def read_client_table(run: Run, ledger: Ledger) -> ClientTable:
    file = checked_client_table(run.settings, ledger, run.month, run.work)
    return ClientTable(file, table_content(run.settings, file, run.work) if file else "")
