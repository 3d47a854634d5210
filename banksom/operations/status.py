"""The state of every month of a workspace."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from banksom.errors import BanksomError
from banksom.ledger import ingest
from banksom.ledger.fetching import TooLargeError, transaction_files
from banksom.months import Month
from banksom.operations.failures import READING, Failure, failures, safe_errors
from banksom.operations.freshness import why_stale
from banksom.operations.in_force import unapplied_note
from banksom.operations.origin import Origin
from banksom.operations.output import undelivered
from banksom.operations.sources import Sources, last_sources, record_sources, take_stamps
from banksom.settings import Settings
from banksom.workspace import Workspace
from banksom.workspace.manifest import Manifest, read_manifest
from banksom.workspace.models import pending_adoption

# Changed files up to this size are read to see which months they touch; more is a run's job.
QUICK_BYTES = 200 * 10**6

State = Literal["up to date", "stale", "failed", "undelivered", "running", "not run"]


@dataclass(frozen=True)
class MonthStatus:
    month: Month
    state: State
    reasons: list[str]
    manifest: Manifest | None
    """Of the published run, which a later failure leaves in place."""


@dataclass
class Status:
    months: list[MonthStatus] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_trouble_reading: bool = False


def find_status(
    workspace: Workspace,
    origin: Origin | None,
    read_all: bool = False,
    load_secrets: Callable[[Settings], None] = lambda settings: None,
) -> Status:
    """Leaves results and runs alone. Files that it reads go into the cache, for the next run."""
    if not workspace.exists():
        raise BanksomError(f"{workspace.root} is not a banksom workspace. Check --workspace.")
    status, holder = Status(), workspace.holder()
    settings, sources = None, last_sources(workspace)
    owed: dict[Month, list[str]] = {}
    with ExitStack() as lock:
        if holder:
            status.notes.append(f"In use by {holder}. Settings and new files are not compared.")
        elif origin:
            try:
                lock.enter_context(safe_errors(workspace))
                lock.enter_context(workspace.locked(wait=False))
                settings = origin.settings()
                owed = undelivered(settings, workspace)
                load_secrets(settings)
                sources = _read_changes(settings, workspace, read_all, status.notes)
            except (BanksomError, OSError) as error:
                settings, status.has_trouble_reading = None, True
                status.notes.append(f"Not compared with the settings and files of today: {error}")
        elif workspace.published_months():
            status.has_trouble_reading = True
            status.notes.append("Not compared: the last run's settings are unknown. Give --config.")
        if note := settings and unapplied_note(settings, workspace):
            status.notes.append(note)
        if adoption := pending_adoption(workspace):
            status.notes.append(
                f"The model {adoption.model} is adopted from {adoption.from_month}."
            )
        failed = failures(workspace)
        if reading := failed.pop(READING, None):
            status.has_trouble_reading |= bool(reading.message) or not holder
            status.notes.append(f"Reading the files: {_describe(reading, bool(holder))}")
        published = workspace.published_months()
        for month in sorted({*published, *map(Month.parse, failed), *_gaps(published, sources)}):
            stale = [*why_stale(settings, workspace, sources, month)] if month in published else []
            failure, unsent = failed.get(str(month)), owed.get(month, [])
            status.months.append(
                _month_status(workspace, month, stale, unsent, failure, bool(holder))
            )
        if settings and sources:
            with suppress(OSError):
                sources.save(workspace)
    return status


def _read_changes(
    settings: Settings, workspace: Workspace, read_all: bool, notes: list[str]
) -> Sources | None:
    sources = last_sources(workspace)
    try:
        transaction_files(settings, workspace, None if read_all else QUICK_BYTES)
    except TooLargeError as error:
        notes.append(f"{error}, so more months may be stale. Add --read to fetch them now.")
        return sources
    stamps = take_stamps(settings, workspace)
    unread = sources.unread_files(settings, workspace) if sources else [*map(Path, stamps)]
    if not unread:
        return sources
    size = sum(path.stat().st_size for path in unread if path.exists())
    if size > QUICK_BYTES and not read_all:
        notes.append(
            f"{len(unread)} new or changed files ({size / 1e9:.1f} GB), such as {unread[0].name}, "
            "have not been read, so more months may be stale. Add --read to read them now."
        )
        return sources
    return record_sources(settings, workspace, ingest(settings, workspace), stamps)


def _gaps(published: list[Month], sources: Sources | None) -> list[Month]:
    """With the months after the last published one whose extracts have come."""
    if not published:
        return []
    last = sources.default_month if sources else published[-1]
    return published[0].through(max(last, published[-1]))


def _month_status(
    workspace: Workspace,
    month: Month,
    stale: list[str],
    unsent: list[str],
    failure: Failure | None,
    is_busy: bool,
) -> MonthStatus:
    manifest = read_manifest(workspace.published(month))
    state: State = "stale" if stale else "up to date" if manifest else "not run"
    if unsent:
        state, stale = "stale" if stale else "undelivered", [*unsent, *stale]
    if failure:
        state = "running" if is_busy and not failure.message else "failed"
        stale = [_describe(failure, is_busy), *stale]
    return MonthStatus(month, state, stale, manifest)


def _describe(failure: Failure, is_busy: bool) -> str:
    if failure.message:
        return f"failed at {failure.at}: {failure.message}"
    return f"started at {failure.at}" + ("" if is_busy else " and was interrupted. Run it again.")
