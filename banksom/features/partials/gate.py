"""What the partials gate judges."""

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
    by_bucket = []
    with connect(settings.resources, scratch) as db:
        for bucket in range(partials.buckets):
            db.view("partials", partials.files(window, bucket))
            by_bucket.append(db.frame("partials/measurements"))
    table = pd.concat(by_bucket).groupby("month_index").sum()
    table = table.reindex([month.index for month in window], fill_value=0)
    table["place"] = [str(Month(index)) for index in table.index]
    table["rows_in_ledger"] = [ledger.count_rows(month) for month in window]
    return table
