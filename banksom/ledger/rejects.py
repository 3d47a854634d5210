"""Rows that cannot be used: what is wrong with them, and on which line."""

import csv
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from banksom.io.database import Database
from banksom.io.reading import layout
from banksom.io.reading.table import Line, Table
from banksom.ledger.mapping import Fields

HARMLESS = ("blank", "repeated header", "total", "other currency", "ignored")
_SPOILED = "is empty, or a spreadsheet has rounded it to a number like 1.23E+11"
_NO_NUMBER = "not a number (written like the others, and below a trillion)"
UNREADABLE = {
    "timestamp": "is not a date (written like the others, from 1950 to 2099)",
    "client_id": _SPOILED,
    "account_id": _SPOILED,
    "transaction_id": _SPOILED,
    "amount": f"is empty, or {_NO_NUMBER}",
    "balance": f"is {_NO_NUMBER}",
    "direction": "has a code that source.direction does not list",
    "status": "says pending, reverted, declined or the like, and no rule covers that. Leave such "
    'rows out with a rule of type = "ignore", as `banksom init` drafts it. If they were booked, '
    "list the column in source.unused_columns",
    "columns": "does not split into the header's columns",
}
REJECTS_FILE = "rejects.csv"
MAX_ROWS_KEPT = 100_000


@dataclass(frozen=True)
class Reject:
    """The rows of one file and month that have the same problem."""

    problem: str
    column: str
    month: int | None
    rows: int
    first_line: int

    def describe(self, file: str, has_lines: bool = True) -> str:
        column = f", column {self.column!r}" if self.column else ""
        where = f"{file}, {'line' if has_lines else 'row'} {self.first_line}{column}"
        return f"{where} {UNREADABLE[self.problem]}"


def footer(table: Table, fields: Fields) -> list[layout.Record]:
    """The totals and notes that end a file. None of them could be read as a transaction."""
    found: list[layout.Record] = []
    for record in reversed(table.tail):
        cells = dict(enumerate(cell.strip() for cell in record))
        client, day = cells.get(fields["client_id"], ""), cells.get(fields["timestamp"], "")
        is_short = len(record) < len(table.header)
        if layout.is_total(record, len(table.header)):
            is_footer = is_short or not client or not any(map(str.isdigit, day))
        elif is_short:
            is_footer = not table.cut_off_at and len(cells) == 1 and " " in record[0].strip()
        else:
            is_footer = not client and not day
        if not is_footer and layout.filled(record):
            break
        found.append(record)
    return found[::-1]


def count_failing(records: list[layout.Record], table: Table, fields: Fields) -> int:
    """How many of these the first pass counts as unreadable rather than blank."""
    used = [
        fields[name]
        for name in ("client_id", "timestamp", "amount", "debit", "credit", "balance")
        if name in fields
    ]
    width = len(table.header)
    return sum(
        len(record) < width or any(record[width:]) or any(record[i].strip() for i in used)
        for record in records
    )


def find_rejects(
    db: Database, table: Table, fields: Fields, target: Path
) -> tuple[list[Reject], Counter[str]]:
    """Read the file again to locate its unreadable rows. Also count those that prove harmless."""
    notes = [_content(record) for record in footer(table, fields)]
    harmless: Counter[str] = Counter()
    rows: Counter[tuple[str, int | None]] = Counter()
    first_lines: dict[tuple[str, int | None], int] = {}
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for line, problem, month in _failing_lines(db, table):
            if table.lines and (not (cells := _content(line.cells)) or cells in notes):
                harmless["total" if cells else "blank"] += 1
                continue
            if rows.total() < MAX_ROWS_KEPT:
                # As JSON, a row cannot be taken for a formula by a spreadsheet.
                raw = json.dumps(line.cells, ensure_ascii=False)
                column = _column(table, fields, problem)
                writer.writerow(
                    [
                        line.number,
                        f"{column!r} {UNREADABLE[problem]}" if column else UNREADABLE[problem],
                        raw,
                    ]
                )
            rows[problem, month] += 1
            first_lines.setdefault((problem, month), line.number)
    rejects = [
        Reject(problem, _column(table, fields, problem), month, count, first_lines[problem, month])
        for (problem, month), count in rows.items()
    ]
    return rejects, harmless


def _content(record: layout.Record) -> list[str]:
    """A row of nothing but dashes underlines the header."""
    return [cell for cell in layout.filled(record) if cell.strip("-=")]


def _column(table: Table, fields: Fields, problem: str) -> str:
    names = {"amount": ("amount", "debit", "credit"), "timestamp": ("timestamp", "time")}
    wanted = names.get(problem, (problem,))
    return " or ".join(table.header[c] for name, c in fields.items() if name.split()[0] in wanted)


def _failing_lines(db: Database, table: Table) -> Iterator[tuple[Line, str, int | None]]:
    db.table("ledger/unreadable_rows", problems=list(UNREADABLE))
    # The lines are asked for first, because a query would end the stream below.
    lines = table.lines() if table.lines else None
    failing = _stream(db, "from unreadable_rows order by row_position")
    if lines is None:
        for position, problem, month, cells in failing:
            yield Line(position, cells), problem, month
        return
    upcoming, position = next(failing, None), 0
    for line in lines:
        position += line.is_in_view
        if not line.is_in_view:
            yield line, "columns", None
        elif upcoming and upcoming[0] == position:
            yield line, upcoming[1], upcoming[2]
            upcoming = next(failing, None)


def _stream(db: Database, query: str) -> Iterator[tuple[int, str, int | None, list[str]]]:
    db.connection.execute(query)
    while rows := db.connection.fetchmany(10_000):
        yield from rows
