"""Certain faults: broken files, ids with two contents, columns or currencies that differ."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

from banksom.io.database import Database
from banksom.io.reading.table import literal
from banksom.ledger.duplicates import shared_ids
from banksom.ledger.extract import Extract
from banksom.ledger.findings import Finding, Rows
from banksom.ledger.ledger import Ledger
from banksom.ledger.memos import Memos
from banksom.ledger.storage import Tally
from banksom.months import Month
from banksom.settings.source import Source

IDS_COMPARED_AT_ONCE = 20_000_000
# Fewer rows than this may all lack a balance or a type by chance.
TELLING_ROWS = 30
# A category that rules give to fewer of the debits may be one of a season.
TELLING_SHARE = 0.25


def check_files(ledger: Ledger, as_of: Month, source: Source) -> Iterator[Finding]:
    all_rows = sum(extract.rows for extract in ledger.extracts)
    for extract in ledger.extracts:
        stored = sum(tally.rows for tally in extract.tallies.values())
        unused = sum(reject.rows for reject in extract.rejects) + sum(extract.skipped.values())
        if min(extract.tallies, default=0) > as_of.index:
            yield Finding("rows_unaccounted", 0, extract.name)
            continue
        yield Finding("rows_unaccounted", abs(extract.rows - stored - unused), extract.name)
        rejects = [r for r in extract.rejects if r.month is None or r.month <= as_of.index]
        if extract.cut_off_at:
            yield Finding("is_cut_off", 1, f"{extract.name}, line {extract.cut_off_at}")
            rejects = [reject for reject in rejects if reject.first_line != extract.cut_off_at]
        # A table's undated rows are fetched by themselves, and are a share of all its rows.
        among = all_rows if source.is_in_database and not extract.tallies else extract.rows
        if sum(reject.rows for reject in rejects) > source.unreadable_tolerance * among:
            for problem in dict.fromkeys(reject.problem for reject in rejects):
                alike = [reject for reject in rejects if reject.problem == problem]
                rows = sum(reject.rows for reject in alike)
                place = f"{alike[0].describe(extract.name, extract.has_lines)} ({rows:,} row(s))"
                yield Finding("unreadable_rows", rows, place)


def check_holders(ledger: Ledger, window: Sequence[Month]) -> Iterator[Finding]:
    """One account without a holder may be the bank's own, however small the bank."""
    for month, (accounts, among, *_) in ledger.unheld.items():
        if month in window and accounts > 1:
            detail = f"{accounts:,} of {among:,} accounts"
            yield Finding("unheld_share", accounts / among, str(month), (), month, detail)


def pieces(ledger: Ledger, months: Sequence[Month]) -> list[tuple[Extract, Month, Tally]]:
    """What each file has of each of these months."""
    return [
        (extract, month, extract.tallies[month.index])
        for month in months
        for extract in ledger.extracts
        if month.index in extract.tallies
    ]


def check_columns(ledger: Ledger, window: Sequence[Month]) -> Iterator[Finding]:
    """A column that only some files fill would pass for a change in behaviour."""
    so_far = pieces(ledger, [month for month in ledger.months if month <= window[-1]])
    for column in ("balances", "accounts", "typed"):
        if not any(getattr(tally, column) for _, _, tally in so_far):
            continue
        for extract, month, tally in so_far:
            # Balances carry forward from before the window, by account.
            if getattr(tally, column) or (column == "typed" and month < window[0]):
                continue
            moving = tally.credits + tally.debits
            is_absent = _COLUMNS[column] not in extract.columns
            # Credits are in no channel, so they may well have no type.
            telling = tally.debits if column == "typed" else moving
            if (is_absent and moving) or telling >= TELLING_ROWS:
                waived_in = None if is_absent else month
                place = extract.name if is_absent else f"{month} in {extract.name}"
                yield Finding(f"lacks_{_COLUMNS[column]}", 1, place, month=waived_in)


_COLUMNS = {"balances": "balance", "accounts": "account_id", "typed": "type"}


def check_categories(ledger: Ledger, window: Sequence[Month]) -> Iterator[Finding]:
    """By month and not by file, since only the card system's files may have categories."""
    tallies = {month: tally for month in window if (tally := ledger.tally(month)).debits}
    best = max((min(t.categorised / t.debits, 1) for t in tallies.values()), default=0)
    for month, tally in tallies.items():
        # A season that brings more cash withdrawals lowers the share, and loses no category.
        expected = min(best * tally.debits, max(t.categorised for t in tallies.values()))
        if best > TELLING_SHARE and expected >= TELLING_ROWS and tally.categorised < expected / 2:
            names = ", ".join(extract.name for extract, _, _ in pieces(ledger, [month])[:3])
            yield Finding("lacks_category", 1, f"{month} in {names}", month=month)


def check_currencies(ledger: Ledger, window: Sequence[Month]) -> Iterator[Finding]:
    rows: Counter[str] = Counter()
    for _, _, tally in pieces(ledger, window):
        rows.update(dict.fromkeys(tally.currencies, tally.rows))
    if len(rows) < 2:
        return
    ((usual, _),) = rows.most_common(1)
    for extract, month, tally in pieces(ledger, window):
        if others := [code for code in tally.currencies if code != usual]:
            # Only what looks like a currency is named: the column may hold anything.
            codes = [
                code if len(code) <= 3 and not code.isdigit() else "?"
                for code in (usual, others[0])
            ]
            found = tuple(
                Rows.of_month(extract, month, f"upper(currency) = {literal(code)}")
                for code in tally.currencies
            )
            yield Finding("other_currencies", 1, f"{month}, {' and '.join(codes)}", found)


def check_ids(db: Database, ledger: Ledger, as_of: Month, scratch: Path) -> Iterator[Finding]:
    """All months together, or in a large bank each with the one before, so a month costs two."""
    months = [month for month in ledger.months if month <= as_of and ledger.tally(month).ids]
    is_small = sum(ledger.tally(month).ids for month in months) <= IDS_COMPARED_AT_ONCE
    groups = [months] if is_small or len(months) < 2 else [*map(list, pairwise(months))]
    for group in filter(None, groups):
        inputs = [ledger.parts[month].entry.name for month in group]
        memo = Memos(ledger, scratch).get(
            group[-1], "ids", inputs, partial(_write_shared_ids, db, ledger, group)
        )
        if hashes := json.loads((memo / "ids.json").read_bytes()):
            condition = f"hash(transaction_id) = {int(hashes[0])}::ubigint"
            place = "one id" if len(hashes) == 1 else "several ids, such as"
            rows = tuple(Rows(extract, condition, tuple(group), 3) for extract in ledger.extracts)
            yield Finding("shared_ids", len(hashes), place, rows)
            return


def _write_shared_ids(db: Database, ledger: Ledger, months: Sequence[Month], folder: Path) -> None:
    files = [file for month in months for file in ledger.files(month)]
    found = shared_ids(db, files, sum(ledger.tally(month).ids for month in months))
    (folder / "ids.json").write_text(json.dumps(found), encoding="utf-8")
