"""The folder that holds the caches, the runs and the published results."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from banksom.errors import BanksomError
from banksom.months import Month

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Workspace:
    root: Path

    @property
    def cache(self) -> Path:
        """Everything here can be rebuilt from the source files."""
        return self.root / "cache"

    @property
    def scratch(self) -> Path:
        """Work in progress, on the same file system so that a rename finishes it."""
        return self.root / "scratch"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def results(self) -> Path:
        return self.root / "results"

    def published(self, month: Month) -> Path:
        return self.results / str(month)

    def published_months(self) -> list[Month]:
        return sorted(Month.parse(path.name) for path in self.results.glob("[0-9]*-[0-9][0-9]"))

    def create(self) -> None:
        marker = self.root / "workspace.json"
        if marker.exists() and json.loads(marker.read_text())["format"] > FORMAT_VERSION:
            raise BanksomError(f"{self.root} was written by a newer banksom. Upgrade to open it.")
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (self.cache, self.scratch, self.runs, self.results):
            folder.mkdir(mode=0o700, exist_ok=True)
        if not marker.exists():
            marker.write_text(json.dumps({"format": FORMAT_VERSION}))

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.create()
        with FileLock(self.root / "lock"):
            yield
