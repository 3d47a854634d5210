"""One month's run: what the tasks pass to each other."""

import json
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from banksom.io.database import Database, connect
from banksom.months import Month
from banksom.settings import Settings
from banksom.workspace import Workspace


@dataclass(frozen=True)
class Run:
    """Paths and settings only, so it is cheap to send to a task in another process."""

    settings: Settings
    workspace: Workspace
    month: Month
    folder: Path
    """Everything written here is published, but for `notes/` and `work/`."""
    refit: bool = False

    @property
    def work(self) -> Path:
        """Files that one stage leaves for another and that are not published."""
        return self.folder / "work"

    @property
    def clients(self) -> Path:
        """`client_id` and `status` (`eligible`, or why not) of the longest window's clients."""
        return self.work / "clients.parquet"

    @property
    def client_table(self) -> Path:
        """The optional client table as of this month, a row a client. It may not exist."""
        return self.work / "client_table.parquet"

    def features(self, horizon: int) -> Path:
        """The eligible clients, in one order for all horizons, with a DOUBLE for each feature."""
        return self.folder / f"features_l{horizon}m.parquet"

    def connect(self) -> AbstractContextManager[Database]:
        return connect(self.settings.resources, self.workspace.scratch)

    def note(self, key: str, value: Any) -> None:
        """Record a part of the manifest; the key `fits/3M_SAMP1` nests under `fits`."""
        path = self.folder / "notes" / f"{key}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value, allow_nan=False), encoding="utf-8")

    def notes(self) -> dict[str, Any]:
        """The manifest so far."""
        return _read_notes(self.folder / "notes")


def _read_notes(folder: Path) -> dict[str, Any]:
    return {
        path.stem: _read_notes(path) if path.is_dir() else json.loads(path.read_bytes())
        for path in sorted(folder.glob("*"))
    }
