"""One month's run, from its start in the scratch folder until it is published."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from banksom.months import Month
from banksom.settings import Settings
from banksom.workspace.folders import Workspace
from banksom.workspace.manifest import read_manifest


@dataclass(frozen=True)
class Run:
    """What is fixed before any stage starts. Only flows, tasks and publishing see it."""

    settings: Settings
    workspace: Workspace
    month: Month
    refit: bool
    started: datetime
    is_refit_new: bool = False
    """Asked for now, and not when the month was last published."""

    @property
    def id(self) -> str:
        return f"{self.started:%Y%m%dT%H%M%SZ-%f}"

    @property
    def folder(self) -> Path:
        """Everything written here is published, but for `work`."""
        return self.workspace.scratch / self.id

    @property
    def work(self) -> Path:
        return self.folder / "work"


@contextmanager
def new_run(
    settings: Settings, workspace: Workspace, month: Month, refit: bool = False
) -> Iterator[Run]:
    """Its folder disappears unless it is published."""
    # Rebuilding a month must not bring back the model that someone chose to replace in it.
    published = read_manifest(workspace.published(month))
    was_refitted = bool(published and published.fingerprints.refit)
    run = Run(settings, workspace, month, refit or was_refitted, datetime.now(UTC), refit)
    try:
        run.work.mkdir(parents=True)
        yield run
    finally:
        shutil.rmtree(run.folder, ignore_errors=True)
