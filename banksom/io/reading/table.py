"""A user's file, opened as the view `cells` with the columns c0, c1, ..."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice

import pyarrow as pa

from banksom.errors import BanksomError
from banksom.io.database import Database
from banksom.io.reading.layout import Record, column_key, fits

MAX_COLUMNS = 2_000
SAMPLE_ROWS = 2_000
DIGITS = "DECIMAL AS TEXT"
"""The type of a database's numbers of any size, which come as digits with a decimal point."""
DIGITS_NOTE = {b"banksom:type": DIGITS.encode()}
"""On such a field of a Parquet file."""


@dataclass(frozen=True)
class Line:
    number: int
    cells: Record
    is_in_view: bool = True


@dataclass(frozen=True)
class Table:
    """The view `sampled_cells` has the first and last rows of `cells`."""

    name: str
    header: list[str]
    types: list[str]
    """DuckDB's name for each column's type."""
    rows: int
    """Counted without DuckDB. In text, they are the lines below the header that are not empty."""
    tail: list[Record]
    """The last rows, where a total would be."""
    outside: dict[str, int] = field(default_factory=dict)
    """The rows of the file that are no part of the table, such as its title, by reason."""
    lines: Callable[[], Iterator[Line]] | None = None
    """The rows of a text file or sheet, once `cells` has been read to its end."""
    count_malformed: Callable[[], int] = lambda: 0
    """Rows that `cells` left out because they do not split into the header's columns."""
    delimiter: str | None = None
    cut_off_at: int | None = None
    zones: dict[int, str] = field(default_factory=dict)
    """The time zones that Parquet columns declare."""
    doubtful_zones: Collection[int] = ()
    """Those of the columns in `zones` that may hold local times instead."""
    header_line: int | None = None
    """Of a sheet, whose `cells` lack the empty rows."""
    counts_from_1904: bool = False
    """The workbook's serial numbers are days since 1904."""
    faults: dict[int, str] = field(default_factory=dict)
    """Why a column is refused, if it is ever used."""

    def find(self, name: str) -> int | None:
        matches = [i for i, own in enumerate(self.header) if column_key(own) == column_key(name)]
        if len(matches) > 1:
            matches = [i for i in matches if self.header[i] == name] or matches
        if len(matches) > 1:
            raise BanksomError(f"{self.name} has {len(matches)} columns called {name!r}. Keep one.")
        return matches[0] if matches else None

    def require(self, name: str, remedy: str) -> int:
        if (column := self.find(name)) is not None:
            return column
        # Where the header is missing, its place is taken by a client's row.
        if any(re.search(r"\d{3}|^\W*\d[\d\W]*$", own) for own in self.header):
            found = "Its first row does not look like a header."
        else:
            nearest = get_close_matches(name, self.header, n=20, cutoff=0)
            more = ", ..." if len(self.header) > len(nearest) else ""
            found = f"Its columns are {', '.join(n for n in self.header if n in nearest)}{more}."
        raise BanksomError(f"{self.name} has no column {name!r}. {found} {remedy}")

    def locate(self, position: int) -> str:
        """The file and line of a row of `cells`, counted from 1."""
        if self.lines is None:
            return f"{self.name}, row {position:,}"
        numbers = (line.number for line in self.lines() if line.is_in_view)
        return f"{self.name}, line {next(islice(numbers, position - 1, None)):,}"

    def is_text(self, column: int) -> bool:
        """Every reading of a column starts here, so this is where a faulty one is refused."""
        if column in self.faults:
            raise BanksomError(self.faults[column])
        return self.types[column] == "VARCHAR"

    def text(self, column: int) -> str:
        """SQL for a column as trimmed text, or NULL where it is empty."""
        if self.is_text(column):
            return f"tidy(c{column})"
        if self.types[column] == DIGITS:
            return f"digits_as_text(c{column})"
        if self.types[column].startswith(("DOUBLE", "FLOAT", "DECIMAL")):
            return f"number_as_text(c{column})"
        return f"tidy(c{column}::varchar)"

    def id_text(self, column: int) -> str:
        """Like `text`, and 1001.0 is 1001. An id that has lost digits meets `is_spoiled_id`."""
        return f"id_as_text(c{column})" if self.is_text(column) else self.text(column)


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise BanksomError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Export fewer."
        )


def sample_records(db: Database, records: Sequence[Record], width: int) -> None:
    rows = [row for row in records if fits(row, width)]
    columns = {f"c{i}": pa.array([row[i] for row in rows], pa.string()) for i in range(width)}
    db.connection.from_arrow(pa.table(columns)).create_view("sampled_cells")


def literal(text: str) -> str:
    """Text as an SQL constant, for the expressions whose shape depends on the settings."""
    return "'" + text.replace("'", "''").replace("\0", "") + "'"
