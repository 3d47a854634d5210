"""The ledger gate: every row is accounted for, and the delivery is whole."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from banksom.gates import pass_gate
from banksom.io.database import connect
from banksom.ledger import soundness
from banksom.ledger.delivery import check_delivery
from banksom.ledger.findings import tabulate
from banksom.ledger.ingestion import verify_month
from banksom.ledger.ledger import Ledger
from banksom.ledger.memos import Memos
from banksom.months import Month
from banksom.records import InputFile, RowCounts, StageResult
from banksom.settings import Settings


@dataclass(frozen=True)
class Delivery(StageResult):
    """A ledger that has passed its gate."""

    inputs: list[InputFile]
    rows: RowCounts
    accounts_without_holder: int | None = None


def check_ledger(settings: Settings, ledger: Ledger, as_of: Month, scratch: Path) -> Delivery:
    try:
        gates = pass_gate("ledger", measure_ledger(settings, ledger, as_of, scratch), as_of)
    except Exception:
        for month in as_of.window(settings.longest_window):  # before the delivery gets the blame
            verify_month(ledger.as_delivered, month, None, scratch)
        raise
    inputs = [InputFile(extract.name, extract.sha256, extract.rows) for extract in ledger.extracts]
    unheld = ledger.unheld[as_of].accounts if as_of in ledger.unheld else None
    return Delivery(inputs, RowCounts(**count_rows(ledger, as_of)), unheld, gates=gates)


def count_rows(ledger: Ledger, as_of: Month) -> dict[str, Any]:
    """A joint account's row counts once."""
    delivered = ledger.as_delivered
    used = [delivered.tally(month) for month in delivered.months if month <= as_of]
    excluded: Counter[str] = Counter()
    for extract in ledger.extracts:
        excluded.update(extract.skipped)
        excluded["unreadable"] += sum(reject.rows for reject in extract.rejects)
        for index, tally in extract.tallies.items():
            if index > as_of.index:
                excluded["after the as-of month"] += tally.rows
            else:
                excluded["repeated id"] += tally.rows
    excluded["repeated id"] -= sum(tally.rows for tally in used)
    unheld = [each for month, each in ledger.unheld.items() if month <= as_of]
    excluded["no holder"] = sum(each.rows for each in unheld)
    untyped = sum(t.rows - t.typed for t in used) - sum(each.untyped_rows for each in unheld)
    has_types = any("type" in extract.columns for extract in ledger.extracts)
    return {
        "read": sum(extract.rows for extract in ledger.extracts),
        "used": sum(tally.rows for tally in used) - excluded["no holder"],
        "excluded": dict(+excluded),
        "unmatched": untyped if has_types else 0,
    }


def measure_ledger(settings: Settings, ledger: Ledger, as_of: Month, scratch: Path) -> pd.DataFrame:
    """The table that expectations/ledger.json judges."""
    window = as_of.window(settings.longest_window)
    unheld = soundness.check_holders(ledger, window)
    ledger = ledger.as_delivered
    memos = Memos(ledger, scratch)
    memos.prune()
    with connect(settings.resources, scratch) as db:
        findings = chain(
            soundness.check_files(ledger, as_of, settings.source),
            unheld,
            soundness.check_columns(ledger, window),
            soundness.check_categories(ledger, window),
            soundness.check_currencies(ledger, window),
            soundness.check_ids(db, ledger, as_of, scratch),
            check_delivery(db, memos, window, settings),
        )
        return tabulate(db, list(findings), settings.source, scratch)
