"""Bringing the cache in line with the listed files."""

import csv
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import duckdb

from banksom.errors import BanksomError, MissingMonthError
from banksom.io.database import Database, connect
from banksom.io.reading.files import find_files, short_names
from banksom.io.reading.formats import open_table
from banksom.io.reading.numbers import AmbiguousError
from banksom.ledger.duplicates import merge_month
from banksom.ledger.extract import Extract, buckets_for, read_extract, rebucket
from banksom.ledger.ledger import Ledger
from banksom.ledger.mapping import Hints, column_names
from banksom.ledger.rejects import REJECTS_FILE
from banksom.ledger.storage import building, discard
from banksom.months import Month
from banksom.settings import Settings
from banksom.workspace.fingerprints import (
    Stamp,
    code_fingerprint,
    file_sha256,
    fingerprint,
    reliable_stamp,
)
from banksom.workspace.folders import FILES, FOLDERS, Workspace

# Part of the SQL is put together in Python, so that counts too.
CODE = ("io/reading/*.py", "ledger/*.py", "sql/reading/*.sql", "sql/ledger/*.sql")
NOT_MAPPING = {"files", "clients", "unreadable_tolerance", "accept_months"}


def list_files(settings: Settings, workspace: Workspace) -> list[Path]:
    source = settings.source
    if not source.files:
        raise BanksomError(
            "No transaction files are listed. Name them on the command line or in source.files; "
            "`banksom init FILES` drafts the settings."
        )
    ours = [workspace.root / name for name in (*FOLDERS, *FILES)]
    return find_files(source.files, ours + ([source.clients] if source.clients else []))


def ingest(settings: Settings, workspace: Workspace) -> Ledger:
    """Read the listed files that are new or changed, and forget those no longer listed."""
    paths = list_files(settings, workspace)
    workspace.create()
    root = workspace.cache / "ledger"
    for folder in ("files", "months"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    hashes = _content_hashes(paths, root / "hashes.json", workspace.scratch)
    with connect(settings.resources, workspace.scratch) as db:
        extracts = _Cache(db, settings, root / "files", workspace.scratch).update(paths, hashes)
        months = sorted({Month(index) for extract in extracts for index in extract.tallies})
        parts = {
            month: merge_month(db, month, extracts, root / "months", workspace.scratch)
            for month in months
        }
    kept = {extract.folder for extract in extracts} | {part.entry for part in parts.values()}
    for entry in [*root.glob("files/*"), *root.glob("months/*")]:
        if entry not in kept:
            discard(entry, workspace.scratch)
    _gather_rejects(extracts, workspace.root / REJECTS_FILE)
    if not parts:
        faults = [r.describe(e.name, e.has_lines) for e in extracts for r in e.rejects]
        raise BanksomError(
            f"No row can be read: {faults[0]}. Check source.columns and source.date_format."
            if faults
            else f"There are no transactions in {', '.join(e.name for e in extracts[:5])}."
        )
    return Ledger(tuple(extracts), parts, extracts[0].buckets, workspace.cache / "deliveries")


@dataclass(frozen=True)
class _Cache:
    """A folder KEY-BUCKETS for each file's content under the present settings."""

    db: Database
    settings: Settings
    folder: Path
    scratch: Path

    def update(self, paths: Sequence[Path], hashes: Sequence[str]) -> list[Extract]:
        listed = list(zip(paths, short_names(paths), hashes, strict=True))
        done: dict[Path, Extract] = {}
        for path, name, sha256 in listed:
            try:
                done[path] = self._get(path, name, sha256, Hints())
            except AmbiguousError:
                continue
        formats = {form for extract in done.values() for form in extract.style.dates.formats}
        marks = {extract.style.mark for extract in done.values()} - {None}
        hints = Hints(tuple(sorted(formats)), marks.pop() if len(marks) == 1 else None)
        extracts = [done.get(file[0]) or self._get(*file, hints) for file in listed]
        rows: dict[int, int] = {}
        for extract in extracts:
            for month, tally in extract.tallies.items():
                rows[month] = rows.get(month, 0) + tally.rows
        needed = buckets_for(max(rows.values(), default=0), self.settings.resources)
        buckets = max(needed, *(extract.buckets for extract in extracts))
        return [self._with_buckets(extract, buckets) for extract in extracts]

    def _get(self, path: Path, name: str, sha256: str, hints: Hints) -> Extract:
        source = self.settings.source
        mapping = source.model_dump(mode="json", exclude=NOT_MAPPING)
        key = fingerprint(
            sha256, mapping, asdict(hints), duckdb.__version__, code_fingerprint(*CODE)
        )
        if not any(self.folder.glob(f"{key}-*")):
            expected = list(column_names(source).values())
            in_use = [_buckets_of(entry) for entry in self.folder.iterdir()]
            before = Stamp.of(path)
            with (
                building(self.scratch / key, self.scratch) as folder,
                open_table(
                    self.db, path, source, name=name, expected=expected, scratch=self.scratch
                ) as table,
            ):
                extract = read_extract(
                    self.db,
                    table,
                    source,
                    self.settings.resources,
                    hints=hints,
                    min_buckets=max(in_use, default=1),
                    folder=folder,
                )
                extract.save(folder)
                if Stamp.of(path) != before:
                    raise MissingMonthError(
                        f"{name} is still being written. Run again when it is whole."
                    )
            (self.scratch / key).rename(self.folder / f"{key}-{extract.buckets}")
        entry = max(self.folder.glob(f"{key}-*"), key=_buckets_of)
        return replace(Extract.load(entry), name=name, path=path, sha256=sha256)

    def _with_buckets(self, extract: Extract, buckets: int) -> Extract:
        target = self.folder / f"{extract.folder.name.partition('-')[0]}-{buckets}"
        if not target.exists():
            with building(target, self.scratch) as folder:
                rebucket(self.db, self.settings.resources, extract, buckets, folder)
            discard(extract.folder, self.scratch)
        return replace(extract, buckets=buckets, folder=target)


def _buckets_of(entry: Path) -> int:
    return int(entry.name.partition("-")[2])


def _content_hashes(paths: Sequence[Path], memory: Path, scratch: Path) -> list[str]:
    """Each file's SHA-256. A file whose size and times are as remembered is not read again."""
    known = json.loads(memory.read_bytes()) if memory.exists() else {}
    hashes, settled = [], {}
    for path in paths:
        try:
            stamp = reliable_stamp(path)
            old_stamp, sha256 = known.get(str(path), (None, ""))
            if stamp is None or list(stamp) != old_stamp:
                sha256 = file_sha256(path)
        except OSError as error:
            raise BanksomError(f"Cannot read {path}: {error.strerror}.") from None
        hashes.append(sha256)
        if stamp:
            settled[str(path)] = (stamp, sha256)
    (scratch / memory.name).write_text(json.dumps(settled), encoding="utf-8")
    (scratch / memory.name).replace(memory)
    return hashes


def _gather_rejects(extracts: Sequence[Extract], target: Path) -> None:
    target.unlink(missing_ok=True)
    if not any(extract.rejects for extract in extracts):
        return
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "line", "problem", "cells"])
        for extract in (extract for extract in extracts if extract.rejects):
            with (extract.folder / REJECTS_FILE).open(encoding="utf-8", newline="") as own:
                writer.writerows([extract.path, *row] for row in csv.reader(own))
