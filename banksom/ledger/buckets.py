"""Among how many buckets the clients are shared out, so that a bucket's month fits in memory.

It is estimated before the rows are written. If the estimate is too low, they are written again.
"""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from banksom.errors import BanksomError
from banksom.io.database import Database
from banksom.io.reading.dates import FIRST_YEAR, LAST_YEAR, timestamp_sql
from banksom.io.reading.formats import open_table
from banksom.io.reading.table import Table
from banksom.ledger import mapping
from banksom.ledger.mapping import Fields, Hints, Style
from banksom.settings import Settings
from banksom.settings.resources import Resources
from banksom.settings.source import Source

BUCKET_ROWS_PER_GB = 625_000
OVERFILL = 1.25
"""One busy month is not worth writing all the others again."""
FEWEST_BYTES_A_ROW = 10


def buckets_for(rows_a_month: float, resources: Resources, in_use: int = 1) -> int:
    most = BUCKET_ROWS_PER_GB * resources.memory_gb
    buckets = in_use
    if rows_a_month > OVERFILL * in_use * most:
        while rows_a_month > buckets * most:
            buckets *= 2
    return buckets


def plan_buckets(
    db: Database, settings: Settings, paths: Sequence[Path], in_use: int, scratch: Path
) -> int:
    """For files that may each hold a part of the same months. The first and the last tell."""
    size, source = sum(path.stat().st_size for path in paths), settings.source
    most = buckets_for(size / FEWEST_BYTES_A_ROW, settings.resources, in_use)
    if len(paths) < 2 or most == in_use:
        return in_use
    ends, rows, moments = (paths[0], paths[-1]), 0, list[datetime]()
    expected = list(mapping.column_names(source).values())
    try:
        for path in ends:
            with open_table(db, path, source, expected=expected, scratch=scratch) as table:
                fields = mapping.find_fields(table, source)
                style = mapping.find_style(db, table, source, fields, Hints(), whole=False)
                moments += find_span(db, table, source, fields, style)
                rows += table.rows
    except BanksomError:  # the file's own reading meets it again
        return in_use
    all_rows = rows * size / sum(path.stat().st_size for path in ends)
    return buckets_for(all_rows / count_months(moments), settings.resources, in_use)


def find_span(
    db: Database, table: Table, source: Source, fields: Fields, style: Style
) -> list[datetime]:
    """An early and a late moment, from the file's two ends."""
    moment = timestamp_sql(table, fields["timestamp"], style.dates, source.timezone)
    db.connection.view("sampled_cells").select(f"{moment} as moment").create_view("sampled_moments")
    span = db.arrow("ledger/span", first_year=FIRST_YEAR, last_year=LAST_YEAR)
    moments: list[datetime] = span["moment"].drop_null().to_pylist()
    return moments


def count_months(moments: Sequence[datetime]) -> int:
    return max(round((max(moments) - min(moments)).days / 30.4), 1) if moments else 1
