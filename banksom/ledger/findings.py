"""What the ledger gate measures, and where in the files each measurement was taken."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from itertools import islice
from pathlib import Path

import pandas as pd

from banksom.errors import BanksomError
from banksom.gates import PLACES_SHOWN
from banksom.io.database import Database
from banksom.io.reading.formats import open_table
from banksom.ledger import mapping
from banksom.ledger.extract import Extract
from banksom.ledger.storage import stored_files, view_rows
from banksom.months import Month
from banksom.settings.source import Source

FILES_SHOWN = 3


@dataclass(frozen=True)
class Rows:
    """The first few rows of a file that meet a condition on the view `mapped`."""

    extract: Extract
    condition: str
    months: tuple[Month, ...]
    limit: int = 1

    @staticmethod
    def of_month(extract: Extract, month: Month, condition: str = "true") -> "Rows":
        in_month = f"date_trunc('month', booked_at) = '{month.first_day}'"
        return Rows(extract, f"{in_month} and {condition}", (month,))

    def exist(self, db: Database) -> bool:
        """Asks the stored rows, which is much cheaper than the file."""
        folder = self.extract.folder / "rows"
        view_rows(db, "stored", [f for month in self.months for f in stored_files(folder, month)])
        query = f"from stored where {self.condition} limit 1"
        return bool(db.connection.execute(query).fetchall())


@dataclass(frozen=True)
class Finding:
    measure: str
    """A column of expectations/ledger.json. More is worse, and 0 is always fine."""
    value: float
    place: str
    rows: tuple[Rows, ...] = ()
    month: Month | None = None
    """Set if source.accept_months can waive it."""
    detail: str = ""


def limits() -> dict[str, float]:
    suite = json.loads(files("banksom.expectations").joinpath("ledger.json").read_bytes())
    return {e["kwargs"]["column"]: e["kwargs"]["max_value"] for e in suite["expectations"]}


def tabulate(
    db: Database, findings: Iterable[Finding], source: Source, scratch: Path
) -> pd.DataFrame:
    """A row a place. Lines cost a pass over a file, so only places that will fail get them."""
    most = limits()
    shown = dict.fromkeys(most, 0)
    table: dict[str, dict[str, float]] = {}
    placed = []
    for finding in findings:
        place = finding.place
        is_accepted = str(finding.month) in source.accept_months
        value = 0 if is_accepted else finding.value
        if value > most[finding.measure] and shown[finding.measure] < PLACES_SHOWN:
            shown[finding.measure] += 1
            place += f", {finding.detail}" if finding.detail else ""
            holders = islice((rows for rows in finding.rows if rows.exist(db)), FILES_SHOWN)
            if lines := [_lines(db, rows, source, scratch) for rows in holders]:
                place += f" ({' and '.join(lines)})"
            placed.append(place)
        row = table.setdefault(place, dict.fromkeys(most, 0))
        row[finding.measure] = max(row[finding.measure], value)
    in_order = dict.fromkeys(placed) | table
    return pd.DataFrame.from_dict(in_order, orient="index").rename_axis("place").reset_index()


def _lines(db: Database, rows: Rows, source: Source, scratch: Path) -> str:
    extract = rows.extract
    expected = list(mapping.column_names(source).values())
    try:
        with open_table(db, extract.path, source, expected=expected, scratch=scratch) as table:
            fields = mapping.find_fields(table, source)
            mapping.define_mapped(db, table, source, fields, extract.style)
            found = db.connection.execute(f"""
                select position from (select *, row_number() over () as position from mapped)
                where problem is null and {rows.condition}
                order by position limit {rows.limit}
            """).fetchall()
            numbers = [position for (position,) in found]
            if table.lines and numbers:
                lines = islice((line for line in table.lines() if line.is_in_view), numbers[-1])
                numbers = [line.number for i, line in enumerate(lines, 1) if i in numbers]
    except BanksomError:
        return extract.name  # the file has changed since it was read
    unit = "line" if extract.has_lines else "row"
    return ", ".join([extract.name, *(f"{unit} {number}" for number in numbers)])
