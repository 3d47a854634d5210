"""The ledger gate."""

from banksom.ledger import Ledger
from banksom.ledger.gate import Delivery, check_ledger
from banksom.tasks.stage import stage
from banksom.workspace.run import Run


@stage("ledger gate")
def check_delivery(run: Run, ledger: Ledger) -> Delivery:
    return check_ledger(run.settings, ledger, run.month, run.workspace.scratch)
