"""What the partials gate judges. Each month of a bucket is measured once, when it is stored."""

from pathlib import Path

import pandas as pd

from banksom.features.partials.store import Partials
from banksom.io.database import connect
from banksom.ledger import Ledger
from banksom.months import Month
from banksom.settings import Settings


def measure_partials(
    settings: Settings, ledger: Ledger, partials: Partials, as_of: Month, scratch: Path
) -> pd.DataFrame:
    window = as_of.window(settings.longest_window)
    files = [partials.of(m, b).measurements for m in window for b in range(partials.buckets)]
    with connect(settings.resources, scratch) as db:
        db.view("measurements", files)
        by_bucket: pd.DataFrame = db.connection.view("measurements").df()
    table = by_bucket.groupby("month_index").sum()
    table = table.reindex([month.index for month in window], fill_value=0)
    table["place"] = [str(Month(index)) for index in table.index]
    table["rows_in_ledger"] = [ledger.count_rows(month) for month in window]
    return table
