"""Summing up months on a sample of their clients, for the ledger gate."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.io.database import Database
from banksom.ledger.extract import Extract
from banksom.ledger.ledger import Ledger
from banksom.ledger.storage import stored_files, view_accounts, view_rows
from banksom.months import Month

SAMPLED_CLIENTS = 10_000
ROWS_A_GROUP = 500_000
OF_SAMPLED_ROWS = ("activity", "kinds", "accounts", "signs", "overlaps")
SUMMARIES = ("totals", "ids", *OF_SAMPLED_ROWS)

Summaries = dict[str, pa.Table]
"""The rows of sql/delivery/NAME.sql for each of `SUMMARIES`."""


def in_groups(ledger: Ledger, months: Sequence[Month]) -> list[list[Month]]:
    """Small months share their queries, which take longer to plan than to run."""
    groups: list[list[Month]] = []
    for month in months:
        if not groups or sum(map(ledger.count_rows, [*groups[-1], month])) > ROWS_A_GROUP:
            groups.append([])
        groups[-1].append(month)
    return groups


def sources(ledger: Ledger, month: Month) -> list[Extract]:
    """The files with rows of a month, in the order of the summaries' `source_number`."""
    extracts = (extract for extract in ledger.extracts if month.index in extract.tallies)
    return sorted(extracts, key=lambda extract: extract.folder.name)


def summarise(db: Database, ledger: Ledger, months: Sequence[Month]) -> Summaries:
    """A month's rows do not depend on the other months."""
    db.define("delivery/macros")
    db.connection.register("client_totals", _client_totals(db, ledger, months))
    totals = db.arrow("delivery/totals", sampled_clients=SAMPLED_CLIENTS)
    strides = {row["month_index"]: row["stride"] for row in totals.to_pylist()}
    parts = [
        _of_sample(db, ledger, [m for m in months if strides[m.index] == stride], stride)
        for stride in set(strides.values())
    ]
    return {"totals": totals} | {n: pa.concat_tables(part[n] for part in parts) for n in parts[0]}


def write_month(summaries: Summaries, month: Month, folder: Path) -> None:
    for name, table in summaries.items():
        own = table.filter(pc.equal(table["month_index"], month.index))
        pq.write_table(own, folder / f"{name}.parquet", use_dictionary=False)


def _client_totals(db: Database, ledger: Ledger, months: Sequence[Month]) -> pa.Table:
    by_bucket = []
    for bucket in range(ledger.buckets):  # a bucket's clients fit in the processor's cache
        stored = [(file, month) for month in months for file in ledger.files(month, bucket)]
        view_accounts(db, "stored_accounts", [file for file, _ in stored])
        by_bucket.append(db.arrow("delivery/client_totals", months=[m.index for _, m in stored]))
    return pa.concat_tables(by_bucket)


def _of_sample(db: Database, ledger: Ledger, months: Sequence[Month], stride: int) -> Summaries:
    stored = [  # copies of a file have the same stored rows, which are listed for each
        (file, month, number)
        for month in months
        for number, extract in enumerate(sources(ledger, month))
        for bucket in range(0, ledger.buckets, stride)  # the others hold no sampled client
        for file in stored_files(extract.folder / "rows", month, bucket)
    ]
    view_rows(db, "stored", [file for file, _, _ in stored], numbered=True)
    db.table(
        "delivery/sampled",
        months=[month.index for _, month, _ in stored],
        sources=[number for _, _, number in stored],
        stride=stride,
    )
    db.define("delivery/sample_duplicates")
    ids = db.arrow("delivery/ids", months=[month.index for month in months], stride=stride)
    return {"ids": ids} | {name: db.arrow(f"delivery/{name}") for name in OF_SAMPLED_ROWS}
