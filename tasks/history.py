"""What the earlier months hand on to this one."""

from banksom.tasks.stage import stage
from banksom.tracking.history import History, read_history
from banksom.workspace.run import Run


@stage("history")
def look_back(run: Run) -> History:
    return read_history(run.settings, run.workspace, run.month, run.refit)
