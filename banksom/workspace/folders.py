"""The workspace's folders and its lock."""

import getpass
import json
import logging
import os
import shutil
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from banksom.errors import BanksomError
from banksom.io.atomic import write_text
from banksom.months import Month
from banksom.paths import printable

FORMAT_VERSION = 1
MARKER = "workspace.json"
FOLDERS = ("cache", "scratch", "runs", "results", "state", "prefect")
FILES = (MARKER, "rejects.csv")
DEMO_BANK = "demo-bank"

# `banksom status` may hold the lock for a moment, which should not turn a run away.
PATIENCE_SECONDS = 3

log = logging.getLogger(__name__)


class WorkspaceBusyError(BanksomError):
    """Another process holds the lock."""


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
    def models(self) -> Path:
        """Candidates and adoptions. Inside runs/, so that whatever backs that up has them."""
        return self.runs / "models"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def state(self) -> Path:
        """The lock, the failures and what was last seen of the source files."""
        return self.root / "state"

    @property
    def prefect(self) -> Path:
        return self.root / "prefect"

    def hashes(self, month: Month) -> Path:
        """Remembers those of a month's result files, so that they are not read at every run."""
        return self.state / "hashes" / f"{month}.json"

    def published(self, month: Month) -> Path:
        return self.results / str(month)

    def published_months(self) -> list[Month]:
        names = (path.name for path in self.results.glob("[0-9][0-9][0-9][0-9]-[01][0-9]"))
        return sorted(map(Month.parse, names))

    def exists(self) -> bool:
        """Changes nothing. Raises if the folder is one that we must not write in."""
        marker = self.root / MARKER
        if not marker.exists() or not marker.stat().st_size:
            return False
        try:
            is_newer = json.loads(marker.read_bytes())["format"] > FORMAT_VERSION
        except (ValueError, LookupError, TypeError):
            raise BanksomError(
                f"{marker} is not banksom's, or is damaged. Choose another --workspace, or "
                "restore the file from a backup."
            ) from None
        if is_newer:
            raise BanksomError(f"{self.root} was written by a newer banksom. Upgrade to open it.")
        self._require_links()
        return True

    def _require_links(self) -> None:
        """Without them the next run would start over, with a new model and new numbers."""
        if any(self.published(month).is_dir() for month in self.published_months()):
            return
        kept_months = {path.parents[1] for path in self.runs.glob("*/*/manifest.json")}
        # In the folder that it was published in, a single month may simply have been withdrawn.
        if not kept_months or (len(kept_months) == 1 and self._is_original()):
            return
        raise BanksomError(
            f"{self.runs} holds the runs of {len(kept_months)} month(s), but {self.results} has "
            "no link to any, as if the workspace was copied without its links. Copy it again with "
            "`cp -a`, `rsync -a` or `tar`, or move runs/ away to start over."
        )

    def mark_as_original(self) -> None:
        self.write_state("results-inode", str(self.results.stat().st_ino))

    def _is_original(self) -> bool:
        inode = self.results.stat().st_ino if self.results.exists() else 0
        return self.read_state("results-inode") == str(inode)

    def create(self) -> None:
        """Make what is missing, and close the workspace to other users."""
        if (name := printable(self.root)) != str(self.root):  # DuckDB and Prefect need text
            raise BanksomError(f"The name {name} is not UTF-8. Choose another --workspace.")
        try:
            if not self.exists():
                self._claim()
            for name in FOLDERS:
                (self.root / name).mkdir(mode=0o700, exist_ok=True)
                _make_private(self.root / name)
            # A folder that also holds the user's own files keeps the access that they gave it.
            if {path.name for path in self.root.iterdir()} <= {*FOLDERS, *FILES, DEMO_BANK}:
                with suppress(PermissionError):  # a mounted volume may belong to root
                    _make_private(self.root)
        except OSError as error:
            raise BanksomError(
                f"Cannot use {self.root} as the workspace: {error.strerror}. "
                "Give --workspace a folder of your own, on a disk with room."
            ) from None

    def _claim(self) -> None:
        for path in (self.root / name for name in (*FOLDERS, *FILES) if name != MARKER):
            is_taken = any(path.iterdir()) if path.is_dir() else path.exists()
            if is_taken and not self.exists():  # another run may have claimed it this moment
                raise BanksomError(
                    f"{self.root} is not a banksom workspace, and {path.name} in it would be "
                    "overwritten. Nothing was changed. Give --workspace a new or empty folder."
                )
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.root / MARKER).open("w", encoding="utf-8") as marker:
            marker.write(json.dumps({"format": FORMAT_VERSION}))
            marker.flush()
            os.fsync(marker.fileno())

    @contextmanager
    def locked(self, wait: bool = True) -> Iterator[None]:
        """The system frees the lock when its holder dies. The holder may take it again."""
        self.create()
        lock = self._lock()
        if lock.is_locked:
            yield
            return
        try:
            lock.acquire(timeout=PATIENCE_SECONDS)
        except Timeout:
            busy = f"{self.root} is in use by {self.holder() or 'another process'}."
            if not wait:
                raise WorkspaceBusyError(f"{busy} Try again later, or add --wait.") from None
            log.warning("%s Waiting for it.", busy)
            lock.acquire()
        umask = os.umask(0o077)
        try:
            self._remove_leftovers()
            self.write_state("holder", _this_process())
            yield
        finally:
            os.umask(umask)
            with suppress(OSError):  # the next holder may be a backup, which leaves no name
                (self.state / "holder").unlink()
            lock.release()

    @property
    def is_held(self) -> bool:
        """Whether the lock is ours."""
        return self._lock().is_locked

    def holder(self) -> str | None:
        """Who has the lock now, if anyone."""
        try:
            with self._lock().acquire(timeout=0):
                return None
        except Timeout:
            return self.read_state("holder") or "another process"
        except OSError:  # a read-only copy
            return None

    def read_state(self, name: str) -> str | None:
        """None if it is missing or is not text."""
        with suppress(FileNotFoundError, UnicodeDecodeError):
            text = (self.state / name).read_text(encoding="utf-8")
            return None if "\0" in text else text
        return None

    def write_state(self, name: str, text: str) -> None:
        """Needs the lock."""
        write_text(self.state / name, text, self.scratch)

    def _lock(self) -> BaseFileLock:
        return FileLock(self.state.resolve() / "lock", is_singleton=True)

    def _remove_leftovers(self) -> None:
        for path in self.scratch.iterdir():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()


def _make_private(folder: Path) -> None:
    mode = stat.S_IMODE(folder.stat().st_mode)
    if mode & 0o077:
        folder.chmod(mode & ~0o077)


def this_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return str(os.getuid())


def _this_process() -> str:
    since = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    return f"process {os.getpid()} of {this_user()} on {socket.gethostname()}, since {since}"
