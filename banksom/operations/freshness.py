"""Whether a published month is what its inputs would give today.

Settings and versions play no part: neither an edit nor an upgrade rewrites history.
"""

from collections.abc import Iterator
from pathlib import Path

from banksom.months import Month
from banksom.operations.failures import READING, failures
from banksom.operations.origin import Origin, last_origin
from banksom.operations.sources import Sources, last_sources
from banksom.settings import Settings
from banksom.suites.folder import unjudged_suites
from banksom.workspace import Workspace
from banksom.workspace.archive import Archive, Months, archived_since, find_archive
from banksom.workspace.fingerprints import fingerprint
from banksom.workspace.hashes import file_hashes
from banksom.workspace.manifest import (
    Fingerprints,
    Handover,
    Manifest,
    read_manifest,
)

NAMES_SHOWN = 3


def take_fingerprints(
    settings: Settings, workspace: Workspace, sources: Sources, month: Month, refit: bool
) -> Fingerprints:
    previous = _month_before(workspace, month)
    archive = find_archive(workspace, sources.extents, month.window(settings.longest_window)[0])
    months, extents = (
        _up_to(month, archive.followed_by(sources.months)),
        sources.extents | archive.extents,
    )
    return Fingerprints(
        months=months,
        extents={name: extents[name] for name in months if name in extents},
        client_table=sources.client_table(settings, workspace, month),
        previous=_handover(workspace, previous) if previous else None,
        refit=refit,
    )


def up_to_date_month(settings: Settings, workspace: Workspace, as_of: Month | None) -> Month | None:
    """The month that a run would take, if it is plain without reading that nothing is to do."""
    sources = last_sources(workspace)
    if sources is None or sources.unread_files(settings, workspace):
        return None
    month = as_of or sources.default_month
    if failures(workspace).keys() & {READING, str(month)}:
        return None
    if str(month) not in sources.gated and not is_archived(settings, workspace, sources, month):
        return None
    return month if is_up_to_date(settings, workspace, sources, month) else None


def stale_warning(settings: Settings, workspace: Workspace) -> str | None:
    """Of the first stale month, which stays as published until someone asks. Needs the lock."""
    sources, published = last_sources(workspace), workspace.published_months()
    origin = last_origin(workspace) or Origin()
    warnings = (
        f"{month} is stale: {reason}. To rebuild it and what follows: "
        + origin.backfill_command(workspace, month, published[-1])
        for month in published
        for reason in why_stale(settings, workspace, sources, month)
    )
    warning = next(warnings, None)
    if sources:
        sources.save(workspace)  # with the client table's fingerprints, which take time
    return warning


def is_up_to_date(settings: Settings, workspace: Workspace, sources: Sources, month: Month) -> bool:
    return not any(why_stale(settings, workspace, sources, month))


def is_archived(settings: Settings, workspace: Workspace, sources: Sources, month: Month) -> bool:
    """Whether a published month has lost extracts of its window, so that no gate can judge it."""
    manifest = read_manifest(workspace.published(month))
    last = _archived(workspace, sources, manifest).last if manifest else ""
    return last >= str(month.window(settings.longest_window)[0])


def why_stale(
    settings: Settings | None, workspace: Workspace, sources: Sources | None, month: Month
) -> Iterator[str]:
    """The cheap reasons come first. What is not given is not compared."""
    manifest = read_manifest(workspace.published(month))
    if manifest is None:
        yield "its manifest.json is missing or damaged"
        return
    then, threads = manifest.fingerprints, settings.resources.threads if settings else 1
    if damaged := _damaged_files(workspace, month, manifest, threads):
        yield f"missing or altered since it was published: {_some(damaged)}"
    if settings:
        yield from unjudged_suites(settings, manifest.gates)
    if sources:
        archive = _archived(workspace, sources, manifest)
        yield from _changed_rows(then.months, _up_to(month, archive.followed_by(sources.months)))
    # A month that was published first stays as it is when earlier ones are filled in.
    if then.previous:
        yield from _changed_history(workspace, month, then.previous)
    if settings and sources and _client_table_changed(settings, workspace, sources, month, then):
        yield "the client table changed"


def _archived(workspace: Workspace, sources: Sources, manifest: Manifest) -> Archive:
    """The files may lose any month that the next run does not need."""
    then = manifest.settings
    months = max(then["eligibility"]["months"], *then["features"]["horizons"])
    needed = (workspace.published_months()[-1] + 1).window(months)
    return archived_since(manifest.fingerprints, sources.extents, needed[0])


def _up_to(last: Month, months: Months) -> Months:
    return {month: each for month, each in months.items() if month <= str(last)}


def _month_before(workspace: Workspace, month: Month) -> Month | None:
    return max((other for other in workspace.published_months() if other < month), default=None)


def _handover(workspace: Workspace, month: Month) -> Handover:
    """What the next month takes from this one. A rebuild that ends the same spares the next."""
    manifest = read_manifest(workspace.published(month))
    if manifest is None:
        return Handover(str(month), None, "")
    values = manifest.model_dump(mode="json", include={"files", "names"})
    taken = [values["files"].get("labels.parquet"), manifest.model.id, values["names"]]
    return Handover(str(month), manifest.run_id, fingerprint(taken))


def _damaged_files(
    workspace: Workspace, month: Month, manifest: Manifest, threads: int
) -> list[str]:
    folder, memo = workspace.published(month), workspace.hashes(month)
    present = [name for name in manifest.files if (folder / name).is_file()]
    hashes = file_hashes([*map(Path, present)], memo, workspace.scratch, threads, folder)
    found = dict(zip(present, hashes, strict=True))
    return [name for name, file in manifest.files.items() if found.get(name) != file.sha256]


def _changed_rows(then: Months, now: Months) -> Iterator[str]:
    both = then.keys() & now.keys()
    months_by_change = {
        "rows changed in": {month for month in both if not now[month].matches(then[month])},
        "the files no longer hold": then.keys() - both,
        "the files now also hold": now.keys() - both,
    }
    for change, months in months_by_change.items():
        if months:
            yield f"{change} {_some(sorted(months))}"


def _changed_history(workspace: Workspace, month: Month, then: Handover) -> Iterator[str]:
    previous = _month_before(workspace, month)
    if previous is None or str(previous) < then.month:
        yield f"it follows {then.month}, which is no longer published"
    elif str(previous) != then.month:
        yield f"it follows {then.month}, and {previous} has been published since"
    elif _handover(workspace, previous).outcome != then.outcome:
        yield f"it follows {previous}, which has other results now"


def _client_table_changed(
    settings: Settings, workspace: Workspace, sources: Sources, month: Month, then: Fingerprints
) -> bool:
    before = then.client_table
    if before is None or sources.client_file is None:
        return (before is None) != (sources.client_file is None)
    if before.files == sources.client_file:
        return False
    now = sources.client_table(settings, workspace, month)
    return now is None or not now.matches(before)


def _some(names: list[str]) -> str:
    more = len(names) - NAMES_SHOWN
    return ", ".join(names[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
