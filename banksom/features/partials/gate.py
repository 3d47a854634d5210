"""The partials gate."""

import pandas as pd

from banksom.features.partials.store import Partials
from banksom.gates import pass_gate
from banksom.ledger import Ledger
from banksom.months import Month
from banksom.run import Run


def gate_partials(run: Run, ledger: Ledger, partials: Partials) -> None:
    window = run.month.window(run.settings.longest_window)
    by_bucket = []
    with run.connect() as db:
        for bucket in range(partials.buckets):
            db.view("partials", partials.files(window, bucket))
            by_bucket.append(db.frame("partials/measurements"))
    table = pd.concat(by_bucket).groupby("month_index").sum()
    table = table.reindex([month.index for month in window], fill_value=0)
    table["place"] = [str(Month(index)) for index in table.index]
    table["rows_in_ledger"] = [ledger.count_rows(month) for month in window]
    pass_gate(run, "partials", table)
