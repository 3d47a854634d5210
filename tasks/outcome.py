"""What surrounds a month's stages: the decision to run them, and the news of how they ended."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from banksom.errors import BanksomError
from banksom.months import Month
from banksom.operations.failures import safe_errors
from banksom.operations.freshness import stale_warning
from banksom.operations.summary import closing_lines
from banksom.settings import Settings
from banksom.tasks.artifacts import show_results
from banksom.tasks.logs import announce
from banksom.tasks.notifications import tell_of_results, telling_of_failure
from banksom.tasks.records import alive
from banksom.tasks.report_link import link_report
from banksom.tasks.secrets import load_secrets
from banksom.workspace import Workspace
from banksom.workspace.results import Published
from banksom.workspace.run import Run


@contextmanager
def supervised(settings: Settings, workspace: Workspace) -> Iterator[None]:
    """Around the body of every flow."""
    with telling_of_failure(settings), safe_errors(workspace):
        workspace.create()
        load_secrets(settings.databases)
        with alive(workspace):
            yield


def already_published(workspace: Workspace, month: Month) -> Path:
    announce(f"{month} is up to date.")
    link_report(workspace, month)
    return workspace.published(month)


def report_results(run: Run, results: Path) -> None:
    manifest = Published(run.month, results).manifest
    summary = "\n".join(closing_lines(manifest))
    try:
        show_results(run, results)
    except BanksomError as error:  # the month is published, so the run has not failed
        announce(f"The UI lacks some artifacts of {run.month}. {error}", logging.WARNING)
    announce(summary)
    link_report(run.workspace, run.month)
    tell_of_results(run.settings, manifest, summary)


def warn_of_stale_months(settings: Settings, workspace: Workspace) -> None:
    if warning := stale_warning(settings, workspace):
        announce(warning, logging.WARNING)
