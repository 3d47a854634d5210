"""One source file, read in one pass into a folder of the cache."""

import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import TypeAdapter

from banksom.errors import BanksomError
from banksom.io.database import Database, sql_text
from banksom.io.reading.table import Table
from banksom.ledger import mapping, rejects
from banksom.ledger.buckets import buckets_for, count_months, find_span
from banksom.ledger.mapping import Fields, Hints, Style
from banksom.ledger.plain_ids import NotPlainError, require_plain_ids, seem_plain
from banksom.ledger.rejects import Reject
from banksom.ledger.signs import Notations, Signs, usual_signs
from banksom.ledger.storage import Tally, stored_files, view_rows
from banksom.ledger.writing import Written, write_partitions
from banksom.months import Month
from banksom.settings import Settings
from banksom.settings.resources import Resources
from banksom.settings.source import Source

SUMMARY_FILE = "extract.json"
UNDATED = -1
STORED_BYTES_PER_ROW = 45


@dataclass(frozen=True)
class Extract:
    rows: int
    """In the file, counted apart from the pass that stored them."""
    buckets: int
    hints: Hints
    style: Style
    columns: tuple[str, ...]
    """Those of the stored columns that it has."""
    tallies: dict[int, Tally]
    """By the index of the month."""
    notations: dict[int, Notations]
    unmapped_direction: str | None
    skipped: dict[str, int]
    rejects: tuple[Reject, ...]
    cut_off_at: int | None
    has_lines: bool
    is_of_batch: bool = False
    """Its style was found in a batch of files, and not in the file by itself."""
    name: str = ""
    origin: str = ""
    path: Path = Path()
    sha256: str = ""
    folder: Path = Path()

    def save(self, folder: Path) -> None:
        (folder / SUMMARY_FILE).write_bytes(_JSON.dump_json(self))

    @staticmethod
    def load(folder: Path) -> "Extract":
        return replace(_JSON.validate_json((folder / SUMMARY_FILE).read_bytes()), folder=folder)


_JSON = TypeAdapter(Extract)


def read_extract(
    db: Database,
    table: Table,
    settings: Settings,
    resources: Resources,
    *,
    hints: Hints,
    signs: Signs | None,
    min_buckets: int,
    folder: Path,
    on_rows: Callable[[int], None],
) -> Extract:
    """Without `signs`, the file's first rows stand in until the whole source has been read.

    `resources` are this file's share of those in `settings`.
    """
    source = settings.source
    fields = mapping.find_fields(table, source)
    _check_disk(table, folder)
    style = mapping.find_style(db, table, source, fields, hints, whole=False)
    signs = signs or first_signs(db, table, source, fields, style)
    months = count_months(find_span(db, table, source, fields, style))
    buckets = buckets_for(table.rows / months, settings.resources, min_buckets)
    expected = rejects.count_failing(rejects.footer(table, fields), table, fields)

    def write(style: Style, has_plain_ids: bool) -> tuple[list[str], Written]:
        def check(rows: pa.RecordBatch) -> None:
            if has_plain_ids:
                require_plain_ids(rows)
            on_rows(len(rows))

        shutil.rmtree(folder / "rows", ignore_errors=True)
        signed = replace(style, signs=signs)
        columns = mapping.define_mapped(db, table, source, fields, signed, has_plain_ids)
        query, rows = sql_text("ledger/partitioned"), folder / "rows"
        written = write_partitions(db, resources, query, columns, rows, check, buckets=buckets)
        return columns, written

    def store(style: Style) -> tuple[list[str], Written, Counter[str]]:
        """Write the usable rows, and count the others by their problem."""
        try:
            columns, written = write(style, seem_plain(db, table, fields))
        except NotPlainError:
            columns, written = write(style, has_plain_ids=False)
        total = sum(written.outcomes.values(), Counter[str]())
        unused = Counter({name: total[name] for name in (*rejects.HARMLESS, *rejects.UNREADABLE)})
        return columns, written, unused + Counter(columns=table.count_malformed())

    columns, (tallies, outcomes), unused = store(style)
    # A format that the sample lacks shows up as unreadable rows.
    if unused["timestamp"] + unused["amount"] + unused["balance"] and _failing(unused) != expected:
        wider = mapping.find_style(db, table, source, fields, hints, whole=True)
        if wider != style:
            style = wider
            columns, (tallies, outcomes), unused = store(style)
    skipped = Counter({problem: unused[problem] for problem in rejects.HARMLESS})
    found: list[Reject] = []
    # If a rule has ignored a total, an unreadable row could pass for it.
    if _failing(unused) == expected and not (expected and outcomes[UNDATED]["ignored"]):
        skipped["total"] += expected
    else:
        found, harmless = rejects.find_rejects(db, table, fields, folder / rejects.REJECTS_FILE)
        skipped += harmless
    direction = style.unmapped_direction
    return Extract(
        rows=table.rows + sum(table.outside.values()),
        buckets=buckets,
        hints=hints,
        style=replace(style, signs=signs),
        columns=tuple(columns),
        tallies=tallies,
        notations={index: outcomes[index] for index in tallies},
        unmapped_direction=None if direction is None else table.header[direction],
        skipped=dict(skipped + Counter(table.outside)),
        rejects=tuple(found),
        cut_off_at=table.cut_off_at,
        has_lines=table.lines is not None,
    )


def rebucket(
    db: Database, resources: Resources, extract: Extract, buckets: int, folder: Path
) -> None:
    """Copy an extract into `folder` with more buckets, without going back to its source."""
    query = sql_text("ledger/rebucketed")
    for index in extract.tallies:
        view_rows(db, "stored", stored_files(extract.folder / "rows", Month(index)))
        values: dict[str, Any] = {"month": index, "buckets": buckets}
        write_partitions(db, resources, query, extract.columns, folder / "rows", **values)
    if extract.rejects:
        shutil.copy(extract.folder / rejects.REJECTS_FILE, folder)
    replace(extract, buckets=buckets).save(folder)


def first_signs(db: Database, table: Table, source: Source, fields: Fields, style: Style) -> Signs:
    if not source.has_sides:
        return Signs()
    mapping.define_mapped(db, table, source, fields, style)
    return usual_signs(source, Counter(dict(db.frame("ledger/first_notations").to_numpy())))


def _failing(unused: Counter[str]) -> int:
    return sum(unused[problem] for problem in rejects.UNREADABLE)


def _check_disk(table: Table, folder: Path) -> None:
    needed, free = table.rows * STORED_BYTES_PER_ROW, shutil.disk_usage(folder).free
    if needed > free:
        raise BanksomError(
            f"{table.name} needs about {needed / 1e9:.1f} GB in the workspace, whose disk has "
            f"{free / 1e9:.1f} GB free. Free some space, or choose another --workspace."
        )
