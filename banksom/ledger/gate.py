"""The ledger gate: every row is accounted for, and the delivery looks whole."""

from collections import Counter
from typing import Any

import pandas as pd

from banksom.gates import pass_gate
from banksom.ledger.extract import Extract
from banksom.ledger.ledger import Ledger
from banksom.ledger.rejects import REJECTS_FILE
from banksom.months import Month
from banksom.run import Run


def check_ledger(run: Run, ledger: Ledger) -> None:
    inputs = [{"file": e.name, "sha256": e.sha256, "rows": e.rows} for e in ledger.extracts]
    run.note("inputs", inputs)
    run.note("rows", count_rows(ledger, run.month))
    pass_gate(
        run, "ledger", measure_files(ledger, run.month, run.settings.source.unreadable_tolerance)
    )


def count_rows(ledger: Ledger, as_of: Month) -> dict[str, Any]:
    used = [ledger.tally(month) for month in ledger.months if month <= as_of]
    excluded: Counter[str] = Counter()
    for extract in ledger.extracts:
        excluded.update(extract.skipped)
        excluded["unreadable"] += sum(reject.rows for reject in extract.rejects)
        for index, tally in extract.tallies.items():
            excluded["after the as-of month" if index > as_of.index else "repeated id"] += (
                tally.rows
            )
    excluded["repeated id"] -= sum(tally.rows for tally in used)
    has_types = "type" in ledger.inputs(as_of)
    return {
        "read": sum(extract.rows for extract in ledger.extracts),
        "used": sum(tally.rows for tally in used),
        "excluded": dict(+excluded),
        "unmatched": sum(tally.rows - tally.typed for tally in used) if has_types else 0,
    }


def measure_files(ledger: Ledger, as_of: Month, tolerance: float) -> pd.DataFrame:
    return pd.DataFrame([_measure(extract, as_of, tolerance) for extract in ledger.extracts])


def _measure(extract: Extract, as_of: Month, tolerance: float) -> dict[str, Any]:
    stored = sum(tally.rows for tally in extract.tallies.values())
    unreadable = sum(reject.rows for reject in extract.rejects)
    return {
        "place": extract.name,
        "rows_read": extract.rows,
        "rows_accounted": stored + unreadable + sum(extract.skipped.values()),
        "unreadable": unreadable,
    }
