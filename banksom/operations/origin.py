"""Where the last command took its settings from, so that `banksom status` needs no arguments."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError

from banksom.months import Month
from banksom.paths import printable
from banksom.settings import DEFAULT_CONFIG, Settings, load_settings, locate_all
from banksom.workspace import Workspace

STATE_FILE = "origin.json"

_STORED = TypeAdapter(tuple[str | None, tuple[str, ...]])


@dataclass(frozen=True)
class Origin:
    config: str | None = None
    files: tuple[str, ...] = ()

    @classmethod
    def of(cls, config: Path | str | None, files: Sequence[Path | str] | None = None) -> Self:
        """With absolute paths, so that it means the same from any folder."""
        config = config or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None)
        paths = tuple(map(printable, locate_all(files or ())))
        return cls(str(Path(config).absolute()) if config else None, paths)

    def settings(self) -> Settings:
        if self.config:
            return load_settings(Path(self.config), self.files)
        return Settings.model_validate({"source": {"files": self.files}})

    def backfill_command(self, workspace: Workspace, first: Month, last: Month) -> str:
        words = ["banksom", "backfill", "--from", str(first), "--to", str(last)]
        words += ["--workspace", str(workspace.root)]
        words += ["--config", self.config] if self.config else []
        return shlex.join([*words, *self.files])

    def save(self, workspace: Workspace) -> None:
        workspace.write_state(STATE_FILE, json.dumps([self.config, self.files]))


def last_origin(workspace: Workspace) -> Origin | None:
    try:
        return Origin(*_STORED.validate_json(workspace.read_state(STATE_FILE) or ""))
    except ValidationError:  # absent or damaged: the next run writes it again
        return None
