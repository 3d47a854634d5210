"""The last stage."""

from pathlib import Path

from banksom.run import Run
from banksom.tasks.records import announce
from banksom.tasks.stage import plain_task, working
from banksom.workspace.publishing import prune, publish


@plain_task("{run.month} publish")
def publish_results(run: Run) -> Path:
    with working(run.workspace, f"{run.month} publishing"):
        results = publish(run)
        if removed := prune(run.workspace, run.settings.retention.superseded_runs):
            announce(f"Superseded runs removed: {len(removed)}.")
    return results
