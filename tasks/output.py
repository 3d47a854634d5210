"""Delivering the published labels."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from banksom.errors import BanksomError
from banksom.months import Month
from banksom.operations.output import OutputError, deliver, undelivered
from banksom.settings import Settings
from banksom.tasks.logs import announce
from banksom.tasks.stage import plain_task, working
from banksom.workspace import Workspace


@contextmanager
def delivering(settings: Settings, workspace: Workspace) -> Iterator[None]:
    """Afterwards deliver every month that is owed, also if this run has failed to add one."""
    try:
        yield
    except OutputError:
        raise
    except BanksomError:
        try:
            _deliver_owed(settings, workspace)
        except OutputError as error:
            announce(str(error), logging.WARNING)
        raise
    _deliver_owed(settings, workspace)


def _deliver_owed(settings: Settings, workspace: Workspace) -> None:
    faults = []
    for month in undelivered(settings, workspace):
        try:
            deliver_month(settings, workspace, month)
        except OutputError as error:
            faults.append(error)
    if faults:
        raise faults[-1]


@plain_task("{month} deliver")
def deliver_month(settings: Settings, workspace: Workspace, month: Month) -> None:
    with working(workspace, f"{month} delivering"), workspace.locked():
        places = deliver(settings, workspace, month)
    if places:
        announce(f"{month} is delivered to {' and to '.join(places)}.")
