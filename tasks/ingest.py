"""The ledger gate."""

from banksom.ledger import Ledger
from banksom.ledger.gate import check_ledger
from banksom.run import Run
from banksom.tasks.stage import stage


@stage("ledger gate")
def gate_ledger(run: Run, ledger: Ledger) -> None:
    check_ledger(run, ledger)
