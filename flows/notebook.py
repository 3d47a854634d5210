"""A month for a notebook: the stages and gates of `run`, with no server and no delivery."""

from pathlib import Path

from banksom.features.own import check_own_features
from banksom.flows.segmentation import build_month
from banksom.months import Month
from banksom.operations.failures import month_attempt, safe_errors
from banksom.records import StageResult
from banksom.settings import Settings
from banksom.tasks.direct import without_server
from banksom.tasks.sources import read_sources
from banksom.workspace import Workspace
from banksom.workspace.run import new_run


def segment_directly(settings: Settings, workspace: Workspace, as_of: Month | None) -> Path:
    """Returns the folder of the results."""
    check_own_features(settings)
    workers = settings.resources.workers(settings.resources.threads)
    with safe_errors(workspace), workspace.locked(), without_server(workers):
        ledger, sources = read_sources(settings, workspace)
        month = as_of or sources.default_month
        with new_run(settings, workspace, month) as run, month_attempt(run, sources):
            return build_month(run, ledger, sources, StageResult())
