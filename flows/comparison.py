"""`banksom compare` for a month whose features are not published: it builds them, and no more."""

from pathlib import Path

from prefect import flow

from banksom.flows.segmentation import prepare_inputs
from banksom.months import Month
from banksom.operations.due import require_within_data
from banksom.records import StageResult
from banksom.settings import Settings
from banksom.tasks.candidates import compare_models
from banksom.tasks.history import look_back
from banksom.tasks.outcome import supervised
from banksom.tasks.records import name_run, with_abridged_parameters
from banksom.tasks.runner import task_runner
from banksom.tasks.sources import read_sources
from banksom.workers import on_cluster
from banksom.workspace import Workspace
from banksom.workspace.run import new_run


def compare_from_sources(
    settings: Settings, workspace: Workspace, as_of: Month | None, ks: list[int]
) -> Path:
    """Returns the page."""
    configured = compare_month.with_options(task_runner=task_runner(settings.resources))
    return with_abridged_parameters(configured)(settings, workspace, as_of, ks)


@flow(name="banksom-compare", validate_parameters=False, persist_result=False)
def compare_month(
    settings: Settings, workspace: Workspace, as_of: Month | None, ks: list[int]
) -> Path:
    with (
        supervised(settings, workspace),
        workspace.locked(),
        on_cluster(settings.resources, workspace.scratch),
    ):
        ledger, sources = read_sources(settings, workspace)
        month = as_of or sources.default_month
        name_run(f"compare {month}")
        require_within_data(settings, sources, [month])
        with new_run(settings, workspace, month) as run:
            inputs = prepare_inputs(run, ledger, sources, look_back(run), StageResult())
            return compare_models(run, ks, inputs.features)
