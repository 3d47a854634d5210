"""Small files, read many at a time. Each still gets the extract that it would get by itself.

A file with a row that cannot be read is left out, for `read_extract` to say what is wrong.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from banksom.errors import BanksomError
from banksom.io.database import Database, sql_text
from banksom.io.reading.alike import SmallFile, open_together, small_file
from banksom.io.reading.dates import Dates
from banksom.io.reading.table import Table
from banksom.ledger import mapping
from banksom.ledger.extract import UNDATED, Extract, first_signs
from banksom.ledger.mapping import Hints, Style
from banksom.ledger.rejects import HARMLESS, UNREADABLE
from banksom.ledger.storage import MARKS, marked
from banksom.ledger.writing import KEYS, write_rows
from banksom.settings.source import Source

LEAST_FILES = 4
MOST_FILES = 1_000
MOST_ROWS = 250_000
# The other harmless rows may be a footer, which is a matter of their place in the file.
SKIPPED = ("ignored", "other currency")
NEED_CARE = {*UNREADABLE, *HARMLESS} - {*SKIPPED}

Read = tuple[Path, Callable[[Path], Extract]]
"""A file, and what writes its rows into a folder and gives its extract."""


def read_batches(
    db: Database, paths: Sequence[Path], source: Source, buckets: int, scratch: Path
) -> Iterator[Read]:
    """Those of the files that are small, alike and sound."""
    for batch in _batches(paths, source):
        found: list[Read] = []
        # Whatever is wrong, the file's own reading meets it again and names the file.
        with suppress(BanksomError, duckdb.Error, pa.ArrowException, OSError):
            found, sound = _read(db, batch, source, buckets, scratch)
            if not found and len(sound) >= LEAST_FILES:  # the others had a say in its style
                found, _ = _read(db, sound, source, buckets, scratch)
        yield from found


def is_settled(style: Style, source: Source, hints: Hints) -> bool:
    """Whether the style of a batch holds for each of its files: no file anywhere disputes it."""
    doubtful = {form for form in hints.formats if not _has_one_reading(form)}
    own = {form for form in style.dates.formats if not _has_one_reading(form)}
    has_dates = bool(source.date_format) or not own or own == doubtful
    return has_dates and style.mark in (None, hints.mark)


def _batches(paths: Sequence[Path], source: Source) -> Iterator[list[SmallFile]]:
    by_layout: dict[Hashable, list[SmallFile]] = defaultdict(list)
    for path in paths if len(paths) >= LEAST_FILES else ():
        if file := small_file(path, source):
            by_layout[file.layout].append(file)
    for files in by_layout.values():
        size = min(MOST_FILES, MOST_ROWS // max(file.rows for file in files))
        for start in range(0, len(files), size):
            if len(batch := files[start : start + size]) >= LEAST_FILES:
                yield batch


def _read(
    db: Database, batch: list[SmallFile], source: Source, buckets: int, scratch: Path
) -> tuple[list[Read], list[SmallFile]]:
    """Nothing unless all are sound, and in either case those that are."""
    expected = list(mapping.column_names(source).values())
    with open_together(db, batch, source, expected, scratch) as (table, files):
        fields = mapping.find_fields(table, source)
        style = mapping.find_style(db, table, source, fields, Hints(), whole=True)
        if not _is_simple(style.dates, source):
            return [], []
        style = replace(style, signs=first_signs(db, table, source, fields, style))
        columns = mapping.define_mapped(db, table, source, fields, style)
        rows = marked(sql_text("ledger/partitioned"), [*columns, "file_number", *KEYS, "outcome"])
        db.connection.execute(f"create temp table batch as {rows}", {"buckets": buckets})
    try:
        outcomes: list[dict[int, Counter[str]]] = [defaultdict(Counter) for _ in files]
        for number, month, outcome, count in db.frame("ledger/batch_outcomes").to_numpy():
            outcomes[number][month][outcome] = count
        sound = [file for file, own in zip(files, outcomes, strict=True) if _is_sound(own)]
        if len(sound) < len(files):
            return [], sound
        rows_of_files = _rows_of_files(db, columns, len(files))
    finally:
        db.connection.execute("drop table batch")
    like = _extract(table, style, columns, buckets)
    return [
        (file.path, partial(_store, like, file, own_outcomes, own_rows))
        for file, own_outcomes, own_rows in zip(files, outcomes, rows_of_files, strict=True)
    ], sound


def _has_one_reading(form: str) -> bool:
    return form.startswith(("%Y-", "%Y/", "%Y."))


def _is_simple(dates: Dates, source: Source) -> bool:
    """Otherwise the checks of `find_dates` must see each file by itself."""
    is_mixed = len({form.startswith("%Y") for form in dates.formats}) > 1
    has_short_years = not source.date_format and any("%y" in form for form in dates.formats)
    return not (is_mixed or has_short_years or dates.month_names)


def _is_sound(outcomes: dict[int, Counter[str]]) -> bool:
    return UNDATED not in outcomes and not any(own.keys() & NEED_CARE for own in outcomes.values())


def _rows_of_files(db: Database, columns: list[str], files: int) -> list[pa.RecordBatch]:
    db.connection.execute("set arrow_output_version = '1.5'")
    used = db.connection.sql("from batch where bucket >= 0 order by file_number, rowid")
    table = used.to_arrow_table()
    db.connection.execute("reset arrow_output_version")
    bounds = np.searchsorted(table["file_number"], range(files + 1))
    names = (*columns, *KEYS, *MARKS)
    rows = pa.record_batch({name: table[name].combine_chunks() for name in names})
    return [rows[start:end] for start, end in pairwise(bounds)]


def _extract(table: Table, style: Style, columns: list[str], buckets: int) -> Extract:
    direction = style.unmapped_direction
    return Extract(
        rows=0,
        buckets=buckets,
        hints=Hints(),
        style=style,
        columns=tuple(columns),
        tallies={},
        notations={},
        unmapped_direction=None if direction is None else table.header[direction],
        skipped={},
        rejects=(),
        cut_off_at=None,
        has_lines=table.lines is not None,
        is_of_batch=True,
    )


def _store(
    like: Extract,
    file: SmallFile,
    outcomes: dict[int, Counter[str]],
    rows: pa.RecordBatch,
    folder: Path,
) -> Extract:
    tallies = write_rows(rows, folder)
    total = sum(outcomes.values(), Counter[str]())
    return replace(
        like,
        rows=file.rows,
        tallies=tallies,
        notations={month: outcomes[month] for month in tallies},
        skipped={problem: total[problem] for problem in SKIPPED if total[problem]},
    )
