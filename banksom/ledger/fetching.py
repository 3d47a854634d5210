"""The source as files. What lies in a database or in S3 is first copied into the cache.

So rows are mapped, judged and stored by the same code, wherever they come from. While the lock
is held, each source is looked at only once, and a backfill's months all see the same rows.
"""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from pydantic import TypeAdapter

from banksom.errors import BanksomError
from banksom.io.atomic import discard, replacing
from banksom.io.reading.files import find_files, is_empty, short_names
from banksom.io.remote.connection import open_database
from banksom.io.remote.dialects import Access
from banksom.io.remote.s3 import Object, Store
from banksom.io.remote.tables import RemoteTable
from banksom.ledger.mapping import code_columns
from banksom.parallel import map_in_order
from banksom.paths import printable
from banksom.settings import Settings
from banksom.settings.places import SideTable
from banksom.workspace.cache import has_entry, new_entry, read_memo, write_memo
from banksom.workspace.fingerprints import code_fingerprint, fingerprint
from banksom.workspace.folders import FILES, FOLDERS, Workspace

CODE = ("io/remote/dialects.py", "io/remote/tables.py")
PLACES = {"files", "database", "table", "query", "clients", "accounts"}
TRANSACTIONS = "transactions"
SIDE_WORDS = {"clients": "client table", "accounts": "table of holders"}
COPIED_BYTES_PER_ROW = 40
# Up to this size of the source, every run hashes all the copies and the stored rows again.
REHASHED_BYTES = 200_000_000

log = logging.getLogger(__name__)


class TooLargeError(BanksomError):
    """More is new than the caller wants to wait for."""


@dataclass(frozen=True)
class SourceFile:
    path: Path
    name: str
    origin: str
    """Where the user finds its rows: a whole path, a URL or a table."""


@dataclass(frozen=True)
class _Copy:
    """A cache entry with one file, and how to make it."""

    key: str
    file: str
    origin: str
    size: int
    write: Callable[[Path], None]


_FILES = TypeAdapter(list[SourceFile])


def transaction_files(
    settings: Settings, workspace: Workspace, most_bytes: int | None = None
) -> list[SourceFile]:
    source = settings.source
    files = _local_files(settings, workspace)
    if TRANSACTIONS in _remote_parts(settings):
        fetch = _fetch_months if source.is_in_database else _fetch_extracts
        folder = workspace.cache / "fetched" / TRANSACTIONS
        fetching = partial(fetch, settings, folder, workspace.scratch, most_bytes)
        files += _once(settings, workspace, TRANSACTIONS, fetching)
    return files


def side_file(settings: Settings, workspace: Workspace, key: str) -> SourceFile | None:
    """That of `source.clients` or `source.accounts`."""
    table = settings.source.side_tables.get(key)
    if table is None:
        return None
    if isinstance(table.file, Path):
        if not table.file.is_file():
            where = f"The {SIDE_WORDS[key]} {printable(table.file)}"
            raise BanksomError(f"{where} is not a file. Check source.{key}.")
        return SourceFile(table.file, printable(table.file.name), printable(table.file))
    folder = workspace.cache / "fetched" / key
    fetching = partial(_fetch_side, settings, key, table, folder, workspace.scratch)
    return _once(settings, workspace, key, fetching)[0]


def source_files(settings: Settings, workspace: Workspace) -> list[SourceFile]:
    """The transactions' and the side tables'."""
    files = transaction_files(settings, workspace)
    sides = (side_file(settings, workspace, key) for key in settings.source.side_tables)
    return [*files, *filter(None, sides)]


def check_paths(settings: Settings, workspace: Workspace) -> None:
    """What can be wrong with the source without a connection."""
    _local_files(settings, workspace)
    for key in settings.source.side_tables.keys() - _remote_parts(settings):
        side_file(settings, workspace, key)


def is_fetched(settings: Settings, workspace: Workspace) -> bool:
    """Whether `source_files` needs no connection."""
    return all(_remembered(settings, workspace, part) for part in _remote_parts(settings))


def forget_unused(settings: Settings, workspace: Workspace) -> None:
    for folder in workspace.cache.glob("fetched/*"):
        if folder.name not in _remote_parts(settings):
            discard(folder, workspace.scratch)


def _remote_parts(settings: Settings) -> set[str]:
    source = settings.source
    parts = {key for key, table in source.side_tables.items() if not isinstance(table.file, Path)}
    is_remote = source.is_in_database or any(isinstance(entry, str) for entry in source.files)
    return parts | {TRANSACTIONS} if is_remote else parts


def _local_files(settings: Settings, workspace: Workspace) -> list[SourceFile]:
    source = settings.source
    if not (source.files or source.is_in_database):
        raise BanksomError(
            "No transaction files are listed. Name them on the command line or in source.files, "
            "or name a table in source.table; `banksom init` drafts the settings."
        )
    if not (listed := [entry for entry in source.files if isinstance(entry, Path)]):
        return []
    others = [workspace.root / name for name in (*FOLDERS, *FILES)]
    others += [table.file for table in source.side_tables.values() if isinstance(table.file, Path)]
    paths = find_files(listed, others + settings.output.written_files())
    return [
        SourceFile(path, name, printable(path))
        for path, name in zip(paths, short_names(paths), strict=True)
    ]


def _memo(settings: Settings, workspace: Workspace, part: str) -> Path:
    """Whoever takes the lock empties the scratch folder."""
    key = fingerprint(settings.source.model_dump(mode="json", include=PLACES))
    return workspace.scratch / f"fetched-{part}-{key}.json"


def _remembered(settings: Settings, workspace: Workspace, part: str) -> list[SourceFile]:
    text = read_memo(_memo(settings, workspace, part)) if workspace.is_held else None
    files = _FILES.validate_json(text or "[]")
    return files if all(file.path.exists() for file in files) else []


def _once(
    settings: Settings, workspace: Workspace, part: str, fetch: Callable[[], list[SourceFile]]
) -> list[SourceFile]:
    if not (files := _remembered(settings, workspace, part)):
        workspace.create()
        files = fetch()
        memo = _memo(settings, workspace, part)
        write_memo(memo, _FILES.dump_json(files).decode(), workspace.scratch)
    return files


def _fetch_months(
    settings: Settings, folder: Path, scratch: Path, most_bytes: int | None
) -> list[SourceFile]:
    source = settings.source
    assert source.database
    access = Access(settings.resources, scratch, source.timezone or "UTC")
    with open_database(source.database, access) as database:
        table = RemoteTable(database, source, "source.query")
        copies = [
            _Copy(
                f"{piece.label}-{fingerprint(piece.digest, code_fingerprint(*CODE))}",
                "rows.parquet",
                f"{table.name} ({piece.label})",
                piece.rows * COPIED_BYTES_PER_ROW,
                partial(table.copy, piece=piece),
            )
            for piece in table.months(source, code_columns(source))
        ]
        before = {entry.name.rpartition("-")[0]: entry.name for entry in folder.glob("*-*")}
        known = {*before.values()}
        sizes = sorted(copy.size for copy in copies if copy.key not in known)
        rows = sum(sizes[:-1]) // COPIED_BYTES_PER_ROW  # beside the largest month
        with table.connections(rows) as connections:
            files = _update(folder, copies, scratch, most_bytes, connections)
    for copy in copies:
        if before.get(copy.key.rpartition("-")[0], copy.key) != copy.key:
            log.info("%s has changed since it was last read, and was fetched again.", copy.origin)
    return files


def _fetch_extracts(
    settings: Settings, folder: Path, scratch: Path, most_bytes: int | None
) -> list[SourceFile]:
    source, store = settings.source, Store()
    found = {each for url in source.files if isinstance(url, str) for each in store.find(url)}
    sides = [table.file for table in source.side_tables.values()]
    objects = [each for each in found if each.url not in sides] or found
    copies = sorted((_of_object(store, each) for each in objects), key=lambda copy: copy.origin)
    files = _update(folder, copies, scratch, most_bytes)
    return [file for file in files if not is_empty(file.path)] or files


def _fetch_side(
    settings: Settings, key: str, table: SideTable, folder: Path, scratch: Path
) -> list[SourceFile]:
    if isinstance(table.file, str):
        store = Store()
        found = store.find(table.file)
        if len(found) > 1:
            raise BanksomError(
                f"{table.file} holds {len(found)} files, and source.{key} takes one."
            )
        return _update(folder, [_of_object(store, found[0])], scratch, None)
    assert table.database
    access = Access(settings.resources, scratch, settings.source.timezone or "UTC")
    with open_database(table.database, access) as database:
        rows = RemoteTable(database, table, f"source.{key}.query")
        with replacing(folder / "rows.parquet", scratch) as draft:
            rows.copy(draft)
    return [SourceFile(folder / "rows.parquet", rows.name, rows.name)]


def _of_object(store: Store, wanted: Object) -> _Copy:
    """Of its folders, the copy keeps those that are columns."""
    key = PurePosixPath(wanted.key)
    partitions = [name for name in key.parent.parts if "=" in name]
    file = "/".join([*partitions, re.sub(r"^\.+$", "_", key.name[-60:])])
    name = fingerprint(wanted.key, wanted.size, wanted.etag)
    return _Copy(name, file, wanted.url, wanted.size, partial(store.download, wanted))


def _update(
    folder: Path, copies: Sequence[_Copy], scratch: Path, most_bytes: int | None, at_once: int = 1
) -> list[SourceFile]:
    """Each copy appears whole or not at all, so a fetch that was cut goes on where it stopped."""
    paths = [folder / copy.key / copy.file for copy in copies]
    reread = set(paths) if sum(copy.size for copy in copies) <= REHASHED_BYTES else set()
    missing = [copy for copy in copies if not has_entry(folder / copy.key, scratch, reread)]
    size = sum(copy.size for copy in missing)
    if most_bytes is not None and size > most_bytes:
        raise TooLargeError(
            f"{len(missing)} new or changed parts of the source (about {size / 1e9:.1f} GB), such "
            f"as {missing[0].origin}, have not been fetched"
        )

    def fetch(copy: _Copy) -> None:
        log.info("fetching %s", copy.origin, extra={"phase": "fetching the rows"})
        with new_entry(folder / copy.key, scratch) as entry:
            copy.write(entry / copy.file)

    list(map_in_order(fetch, missing, at_once))
    for entry in {*folder.glob("*")} - {folder / copy.key for copy in copies}:
        discard(entry, scratch)
    return [SourceFile(path, c.origin, c.origin) for path, c in zip(paths, copies, strict=True)]
