"""Telling the header and the data from a title above and a total below."""

import re
from collections.abc import Sequence
from statistics import median_low

from banksom.catalogue import column_key as column_key
from banksom.errors import BanksomError

Record = Sequence[str]

MAX_TITLE_ROWS = 100
MAX_FOOTER_ROWS = 10
_TOTAL = re.compile(
    r"\W*((grand|sub)\W?)?(totals?|totaal|totale|sum|summe|gesamt|suma|celkem)\b"
    r"|\W*(\d+ (rows?|records?|transactions)|(rows?|records?)( count)?\b|count\b)"
    r"|\W*(end of|eof\b|trailer\b|generated|exported|printed|source:|notes?:|page \d)",
    re.IGNORECASE,
)
_NUMBER_OR_DATE = re.compile(r"[\W_]*\d[\d\W_TZ]*(?:e0)?")


def filled(record: Record) -> list[str]:
    return [cell.strip() for cell in record if cell.strip()]


def fits(record: Record, width: int) -> bool:
    return len(record) >= width and not any(record[width:])


def count_named(record: Record, expected: Sequence[str]) -> int:
    return len({*map(column_key, record)} & {*map(column_key, expected)})


def find_header(records: Sequence[Record], expected: Sequence[str]) -> int | None:
    """The row with most of the expected names, or else the first that is as full as the data."""
    widths = [len(filled(record)) for record in records]
    if not any(widths):
        return None
    named = [count_named(record, expected) for record in records[:MAX_TITLE_ROWS]]
    if max(named) >= 2:
        return named.index(max(named))
    usual = median_low(width for width in widths if width)
    first = next(row for row, width in enumerate(widths) if width >= usual)
    # An index column has no name, which leaves the header one short.
    if first and widths[first - 1] >= max(usual - 1, 2) and any(shape(records[first])):
        return first - 1
    return first


def check_title(name: str, title: dict[int, Record], below: Sequence[Record]) -> None:
    """Refuse rows of data among the lines above the header, which come with their numbers."""
    for number, record in title.items():
        if looks_like(record, below):
            raise BanksomError(
                f"{name}, line {number:,} looks like a row of data, but stands above the header. "
                "Put the header first."
            )


def looks_like(record: Record, rows: Sequence[Record]) -> bool:
    """Whether it has several numbers or dates, in the same columns as one of the first rows."""
    own = shape(record)
    return sum(own) >= 2 and any(shape(row) == own for row in rows[:MAX_TITLE_ROWS])


def shape(record: Record) -> list[bool]:
    """Which cells are numbers or dates, up to the last that is filled."""
    end = max((i + 1 for i, cell in enumerate(record) if cell.strip()), default=0)
    return [bool(_NUMBER_OR_DATE.fullmatch(cell.strip())) for cell in record[:end]]


def is_total(record: Record, width: int) -> bool:
    """A row with all `width` cells filled must say no more: Total Energies is a firm."""
    cells = filled(record)
    match = _TOTAL.match(cells[0]) if cells else None
    return bool(match and (len(cells) < width or not cells[0][match.end() :].strip(":. ")))
