"""The ledger gate."""

from dataclasses import replace

from banksom.ledger import Ledger
from banksom.ledger.gate import Delivery, check_ledger
from banksom.suites.gate import pass_ledger_suite
from banksom.tasks.stage import stage
from banksom.workspace.run import Run


@stage("ledger gate")
def check_delivery(run: Run, ledger: Ledger) -> Delivery:
    delivery = check_ledger(run.settings, ledger, run.month, run.workspace.scratch)
    own = pass_ledger_suite(run.settings, ledger, run.month, run.workspace.scratch, run.folder)
    return replace(delivery, gates=delivery.gates | own)
