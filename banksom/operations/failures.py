"""Failures: one plain message for the user, and a record for `banksom status`."""

import errno
import os
import shutil
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from banksom.errors import BanksomError
from banksom.months import Month
from banksom.operations.due import require_within_data
from banksom.operations.sources import Sources
from banksom.workspace import Workspace
from banksom.workspace.fingerprints import PACKAGE
from banksom.workspace.run import Run

READING = "reading"
"""The subject of an attempt to read the files. The other subjects are months."""

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
LEAST_ROOM_BYTES = 10**7


class Failure(BaseModel):
    at: str
    message: str | None
    """None if the attempt has not ended: it is still running, or it was stopped."""


@contextmanager
def attempt(workspace: Workspace, subject: str) -> Iterator[None]:
    """The record is written first, since a killed process writes nothing. Needs the lock."""
    try:
        with safe_errors(workspace):
            _record(workspace, subject, None)
            yield
    except BanksomError as error:
        with suppress(OSError):
            _record(workspace, subject, str(error))
        raise
    _file(workspace, subject).unlink(missing_ok=True)


@contextmanager
def month_attempt(run: Run, sources: Sources) -> Iterator[None]:
    """A mistyped month leaves no record. Success clears those that no extract could mend."""
    require_within_data(run.settings, sources, [run.month])
    with attempt(run.workspace, str(run.month)):
        yield
        sources.gated.add(str(run.month))
        sources.save(run.workspace)
    first, last = Month.parse(min(sources.months)), Month.parse(max(sources.months))
    possible = (first + (run.settings.longest_window - 1)).through(last + 1)
    for subject in failures(run.workspace).keys() - {*map(str, possible)}:
        _file(run.workspace, subject).unlink(missing_ok=True)


def failures(workspace: Workspace) -> dict[str, Failure]:
    """A damaged record still shows that the attempt did not succeed."""
    found = {}
    for path in sorted(workspace.state.glob("failures/*.json")):
        with suppress(FileNotFoundError, BanksomError):  # a run has just ended; a stray file
            subject = READING if path.stem == READING else str(Month.parse(path.stem))
            try:
                found[subject] = Failure.model_validate_json(path.read_bytes())
            except ValidationError:
                found[subject] = Failure(at="an unknown time", message=None)
    return found


def require_room(workspace: Workspace) -> None:
    """On a full disk Prefect's database would fail first, and say much less."""
    if shutil.disk_usage(workspace.root).free < LEAST_ROOM_BYTES:
        raise _no_room(workspace, errno.ENOSPC)


@contextmanager
def safe_errors(workspace: Workspace) -> Iterator[None]:
    """Let only our own messages out: a library's may quote a client's id or an amount."""
    try:
        yield
    except BanksomError:
        raise
    except Exception as error:
        if str(error) == "Query interrupted":  # what DuckDB makes of Ctrl-C and SIGTERM
            raise KeyboardInterrupt from None
        raise _explain(workspace, error) from None


def _explain(workspace: Workspace, error: Exception) -> BanksomError:
    for code in NO_ROOM:
        if os.strerror(code) in str(error):  # DuckDB gives the words without the number
            return _no_room(workspace, code)
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryException":
        return BanksomError(
            "The run ran out of memory. Set resources.memory_gb to what the machine can spare, "
            "or lower resources.threads, and run again."
        )
    if isinstance(error, OSError) and error.errno and error.filename:
        return BanksomError(
            f"Cannot use {error.filename}: {os.strerror(error.errno)}. Mend that and run again."
        )
    details = workspace.state / "unexpected-error.txt"
    with suppress(OSError):
        details.write_text("".join(traceback.format_exception(error)), encoding="utf-8")
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(PACKAGE)][-1]
    return BanksomError(
        f"An unexpected {type(error).__name__} in {ours.name} ({Path(ours.filename).name}, line "
        f"{ours.lineno}) stopped the run. The details may quote client data, so they are only "
        f"in {details}."
    )


def _no_room(workspace: Workspace, code: int) -> BanksomError:
    return BanksomError(
        f"Cannot write in {workspace.root}: {os.strerror(code)}. The published results are "
        "whole. Free some space and run again; retention.superseded_runs prunes old runs."
    )


def _record(workspace: Workspace, subject: str, message: str | None) -> None:
    failure = Failure(at=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC", message=message)
    workspace.write_state(f"failures/{subject}.json", failure.model_dump_json())


def _file(workspace: Workspace, subject: str) -> Path:
    return workspace.state / "failures" / f"{subject}.json"
