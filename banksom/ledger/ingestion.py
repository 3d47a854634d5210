"""Bringing the cache in line with the listed files."""

import csv
import re
import tempfile
from collections import Counter, UserList, defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path

from banksom.errors import BanksomError, MissingMonthError
from banksom.io.atomic import discard, replacing
from banksom.io.database import Database, connect
from banksom.io.reading.formats import open_table
from banksom.io.reading.numbers import AmbiguousError
from banksom.io.reading.partitions import partition_values
from banksom.ledger.accounts import give_to_holders
from banksom.ledger.batches import is_settled, read_batches
from banksom.ledger.buckets import buckets_for, plan_buckets
from banksom.ledger.duplicates import merge_month
from banksom.ledger.extract import Extract, read_extract, rebucket
from banksom.ledger.fetching import (
    PLACES,
    REHASHED_BYTES,
    SourceFile,
    forget_unused,
    side_file,
    transaction_files,
)
from banksom.ledger.ledger import Ledger
from banksom.ledger.mapping import Hints, column_names
from banksom.ledger.rejects import REJECTS_FILE
from banksom.ledger.signs import FileNotations, Signs, source_signs
from banksom.ledger.storage import DamagedCacheError, is_intact, stored_files, verify_entry
from banksom.months import Month
from banksom.progress import Meter
from banksom.settings import Settings
from banksom.settings.resources import Resources
from banksom.workers import has_cluster, on_worker, share, side_by_side, within_reach
from banksom.workspace.cache import add_checksums, new_entry
from banksom.workspace.fingerprints import (
    Stamp,
    code_fingerprint,
    fingerprint,
)
from banksom.workspace.folders import Workspace
from banksom.workspace.hashes import hashing

# All that shapes the stored rows. Part of the SQL is put together in Python.
CODE = (
    *("catalogue/channels.py", "months.py", "settings/base.py", "settings/source.py"),
    *("io/**/*.py", "ledger/*.py", "sql/reading/*.sql", "sql/ledger/*.sql"),
)
LIBRARIES = ("duckdb", "pyarrow", "python-calamine", "babel")
NOT_MAPPING = {*PLACES, "unreadable_tolerance", "accept_months"}


def ingest(settings: Settings, workspace: Workspace) -> Ledger:
    """Read the listed files that are new or changed, and forget those no longer listed."""
    files = transaction_files(settings, workspace)
    workspace.create()
    forget_unused(settings, workspace)
    for _ in files:
        with suppress(DamagedCacheError):  # the entry is gone, so its file is read again
            return _ingest(settings, workspace, files)
    return _ingest(settings, workspace, files)


def verify_month(ledger: Ledger, month: Month, bucket: int | None, scratch: Path) -> None:
    """Hash the stored rows of a month, in one bucket or all, before they are summed.

    Raises DamagedCacheError after removing the damaged entry, which the next `ingest` rebuilds.
    """
    for folder in ledger.parts[month].folders if month in ledger.parts else ():
        verify_entry(folder.parent, stored_files(folder, month, bucket), scratch)


def _ingest(settings: Settings, workspace: Workspace, files: Sequence[SourceFile]) -> Ledger:
    clients, holders = (side_file(settings, workspace, key) for key in ("clients", "accounts"))
    paths = [file.path for file in files]
    root, scratch = workspace.cache / "ledger", workspace.scratch
    (root / "files").mkdir(parents=True, exist_ok=True)
    with (
        hashing(paths, root / "hashes.json", scratch, settings.resources.threads) as hashes,
        connect(settings.resources, scratch) as db,
    ):
        rehash = sum(path.stat().st_size for path in paths) <= REHASHED_BYTES
        extracts = _Cache(db, settings, root / "files", scratch, rehash).update(files, hashes)
        months = sorted({Month(index) for extract in extracts for index in extract.tallies})
        parts = {
            month: merge_month(
                db, settings.resources, month, extracts, root / "months", scratch, rehash=rehash
            )
            for month in months
        }
    kept = {extract.folder for extract in extracts} | {part.entry for part in parts.values()}
    for entry in [*root.glob("files/*"), *root.glob("months/*")]:
        if entry not in kept:
            discard(entry, scratch)
    _gather_rejects(extracts, workspace.root / REJECTS_FILE, scratch)
    if not parts:
        faults = [r.describe(e.name, e.has_lines) for e in extracts for r in e.rejects]
        raise BanksomError(
            f"No row can be read: {faults[0]}. Check source.columns and source.date_format."
            if faults
            else f"There are no transactions in {', '.join(e.name for e in extracts[:5])}."
        )
    memos = workspace.cache / "deliveries"
    ledger = Ledger(UserList(extracts), parts, extracts[0].buckets, memos, clients)
    if holders is None:
        discard(root / "held", scratch)
        return ledger
    with connect(settings.resources, scratch) as db:
        return give_to_holders(db, settings, ledger, holders, root / "held", scratch, rehash=rehash)


@dataclass(frozen=True, eq=False)
class _File:
    path: Path
    name: str
    origin: str
    size: str
    sha256: Future[str]
    reader: str
    is_new: bool
    """No entry and no other file has its size. So it can be read while it is hashed."""

    @cached_property
    def key(self) -> str:
        content = fingerprint(self.sha256.result(), partition_values(self.path), self.reader)
        return f"{self.size}_{content}"

    @property
    def identity(self) -> str:
        """Tells contents apart, as the key does, without waiting for a new file's hash."""
        return self.size if self.is_new else self.key


class _Cache:
    """An entry SIZE_KEY-STYLE-BUCKETS for each file's content under the present settings."""

    def __init__(
        self, db: Database, settings: Settings, folder: Path, scratch: Path, rehash: bool
    ) -> None:
        self.db, self.settings, self.folder, self.scratch = db, settings, folder, scratch
        self.rehash = rehash
        self.meter = Meter("reading the files", 0)
        self.entries: dict[str, list[Path]] = defaultdict(list)
        self.buckets = 1
        for entry in folder.iterdir():
            self._note(entry)

    def update(self, listed: Sequence[SourceFile], hashes: Sequence[Future[str]]) -> list[Extract]:
        source = self.settings.source
        mapping = source.model_dump(mode="json", exclude=NOT_MAPPING), column_names(source)
        reader = fingerprint(mapping, [*map(version, LIBRARIES)], code_fingerprint(*CODE))
        sizes = [str(file.path.stat().st_size) for file in listed]
        seen = Counter([*sizes, *(key.partition("_")[0] for key in self.entries)])
        files = [
            _File(file.path, file.name, file.origin, size, sha256, reader, is_new=seen[size] == 1)
            for file, size, sha256 in zip(listed, sizes, hashes, strict=True)
        ]
        extracts = self._with_hints(files)
        written = [FileNotations(e.name, e.notations, e.unmapped_direction) for e in extracts]
        signs = source_signs(self.settings.source, written)
        extracts = [
            extract if extract.style.signs == signs else self._read(file, extract.hints, signs)
            for file, extract in zip(files, extracts, strict=True)
        ]
        rows: Counter[int] = Counter()
        for extract in extracts:
            rows.update({month: tally.rows for month, tally in extract.tallies.items()})
        in_use = max(extract.buckets for extract in extracts)
        buckets = buckets_for(max(rows.values(), default=0), self.settings.resources, in_use)
        return [self._with_buckets(extract, buckets) for extract in extracts]

    def _with_hints(self, files: Sequence[_File]) -> list[Extract]:
        """A file whose dates or numbers have two readings follows those that have one."""
        done = {file: stored for file in files if (stored := self._stored(file))}
        unread = [file for file in files if file not in done]
        self.meter.total = sum(file.path.stat().st_size for file in unread)
        paths = [file.path for file in unread]
        self.buckets = plan_buckets(self.db, self.settings, paths, self.buckets, self.scratch)
        done |= self._read_batches(unread)
        done |= self._read_each([file for file in files if file not in done])
        hints = _hints(done.values())
        if disputed := [
            file
            for file, extract in done.items()
            if extract.is_of_batch and not is_settled(extract.style, self.settings.source, hints)
        ]:
            for file in disputed:
                discard(done.pop(file).folder, self.scratch)
            done |= self._read_each(disputed)
            hints = _hints(done.values())
        return [
            done[file]
            if file in done and done[file].hints in (Hints(), hints)
            else self._read(file, hints)
            for file in files
        ]

    def _stored(self, file: _File) -> Extract | None:
        for entry in sorted(self.entries[file.identity], key=_buckets_of, reverse=True):
            if is_intact(entry, self.scratch, rehash=self.rehash):
                return _named(Extract.load(entry), file)
        return None

    def _read_batches(self, files: Sequence[_File]) -> dict[_File, Extract]:
        """The small ones."""
        by_path = {file.path: file for file in _distinct(files)}
        before = {path: Stamp.of(path) for path in sorted(by_path)}
        source, read = self.settings.source, {}
        batches = read_batches(self.db, [*before], source, self.buckets, self.scratch)
        with tempfile.TemporaryDirectory(dir=self.scratch) as drafts:
            for path, store in batches:
                file = by_path[path]
                _require_unchanged(file, before[path])
                draft = Path(drafts, file.identity)
                draft.mkdir()
                extract = store(draft / "rows")
                extract.save(draft)
                add_checksums(draft)
                entry = draft.rename(self._entry(file, extract))
                read[file.identity] = replace(extract, folder=entry)
                self.meter.advance(before[path].size, extract.rows)
        return {file: _named(read[file.identity], file) for file in files if file.identity in read}

    def _read_each(self, files: Sequence[_File]) -> dict[_File, Extract]:
        """Those that need no hints."""
        unread = _distinct(files)
        sizes = [file.path.stat().st_size for file in unread]
        # A file that outweighs the others together gets the whole machine.
        jobs = round(sum(sizes) / max(*sizes, 1)) if sizes else 0
        resources, usual = self.settings.resources, share(self.settings.resources, jobs)
        # The files of a last, short turn get the threads that would stand idle.
        last = unread[len(unread) - len(unread) % resources.workers(jobs) :]
        of_last = usual.model_copy(update={"threads": share(resources, len(last)).threads})

        def read(file: _File) -> Extract | None:
            with suppress(AmbiguousError):
                own = of_last if file in last else usual
                return self._stored(file) or self._read(file, Hints(), resources=own)
            return None

        extracts = side_by_side(read, unread, resources, jobs)
        found = {file.identity: extract for file, extract in zip(unread, extracts, strict=True)}
        return {file: _named(extract, file) for file in files if (extract := found[file.identity])}

    def _read(
        self,
        file: _File,
        hints: Hints,
        signs: Signs | None = None,
        resources: Resources | None = None,
    ) -> Extract:
        settings, scratch, buckets = self.settings, self.scratch, self.buckets
        source, draft, name = settings.source, scratch / file.identity, file.name
        resources, before = resources or share(settings.resources, 1), Stamp.of(file.path)
        meter = None if has_cluster() else self.meter

        def read(path: Path) -> int:
            """It may be sent to a worker, so it holds neither the cache nor the file's hash."""
            expected = list(column_names(source).values())
            with (
                new_entry(draft, scratch) as folder,
                connect(resources, scratch) as db,
                open_table(
                    db, path, source, name=name, expected=expected, scratch=scratch
                ) as table,
            ):

                def on_rows(rows: int) -> None:
                    if meter:
                        meter.advance(before.size * rows / table.rows, rows)

                read_extract(
                    db,
                    table,
                    settings,
                    resources,
                    hints=hints,
                    signs=signs,
                    min_buckets=buckets,
                    folder=folder,
                    on_rows=on_rows,
                ).save(folder)
            return table.rows

        with within_reach(file.path) as path:
            rows = on_worker("ingest", partial(read, path))
        if not meter:
            self.meter.advance(before.size, rows)
        _require_unchanged(file, before)
        entry = self._entry(file, Extract.load(draft))
        discard(entry, scratch)
        self._note(entry)
        return _named(Extract.load(draft.rename(entry)), file)

    def _entry(self, file: _File, extract: Extract) -> Path:
        return self.folder / f"{file.key}-{fingerprint(asdict(extract.style))}-{extract.buckets}"

    def _note(self, entry: Path) -> None:
        self.entries[entry.name.partition("-")[0]].append(entry)
        self.buckets = max(self.buckets, _buckets_of(entry))

    def _with_buckets(self, extract: Extract, buckets: int) -> Extract:
        target = self.folder / f"{extract.folder.name.rpartition('-')[0]}-{buckets}"
        if target != extract.folder and not is_intact(target, self.scratch, rehash=self.rehash):
            verify_entry(extract.folder, [*extract.folder.glob("rows/*/*/*")], self.scratch)
            with new_entry(target, self.scratch) as folder:
                rebucket(self.db, self.settings.resources, extract, buckets, folder)
            discard(extract.folder, self.scratch)
        return replace(extract, buckets=buckets, folder=target)


def _distinct(files: Sequence[_File]) -> list[_File]:
    """Of files with the same content, the first stands for all."""
    return [*{file.identity: file for file in reversed(files)}.values()][::-1]


def _hints(extracts: Iterable[Extract]) -> Hints:
    styles = [extract.style for extract in extracts if extract.hints == Hints()]
    formats = {form for style in styles for form in style.dates.formats}
    marks = {style.mark for style in styles} - {None}
    return Hints(tuple(sorted(formats)), marks.pop() if len(marks) == 1 else None)


def _require_unchanged(file: _File, before: Stamp) -> None:
    file.sha256.result()  # it must be of the same content too
    if Stamp.of(file.path) != before:
        raise MissingMonthError(f"{file.name} is still being written. Run again when it is whole.")


def _named(extract: Extract, file: _File) -> Extract:
    sha256 = file.sha256.result()
    return replace(extract, name=file.name, origin=file.origin, path=file.path, sha256=sha256)


def _buckets_of(entry: Path) -> int:
    """Anything else in the folder, such as a file manager's notes, counts as one bucket."""
    match = re.fullmatch(r"\d+_\w{20}-\w{20}-(\d+)", entry.name)
    return int(match[1]) if match else 1


def _gather_rejects(extracts: Sequence[Extract], target: Path, scratch: Path) -> None:
    if not any(extract.rejects for extract in extracts):
        target.unlink(missing_ok=True)
        return
    with (
        replacing(target, scratch) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(["file", "line", "problem", "cells"])
        for extract in (extract for extract in extracts if extract.rejects):
            with (extract.folder / REJECTS_FILE).open(encoding="utf-8", newline="") as own:
                writer.writerows([extract.origin, *row] for row in csv.reader(own))
