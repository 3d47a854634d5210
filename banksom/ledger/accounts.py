"""From accounts to clients. The rows are read and judged by account, and then given to holders."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from banksom.errors import BanksomError
from banksom.io.atomic import discard
from banksom.io.database import Database, sql_text
from banksom.io.reading.formats import open_table
from banksom.io.reading.typed import keep_rows
from banksom.ledger.clients import refuse_bad_ids, respellings
from banksom.ledger.fetching import SourceFile
from banksom.ledger.ledger import Ledger, Part, Unheld
from banksom.ledger.mapping import id_columns
from banksom.ledger.storage import (
    Tally,
    is_intact,
    stored_files,
    verify_entry,
    view_rows,
)
from banksom.ledger.writing import write_partitions
from banksom.months import Month
from banksom.settings import Settings
from banksom.workspace.cache import new_entry
from banksom.workspace.fingerprints import fingerprint

HELD = ("client_id", "account_id", "booked_at", "amount", "type", "category", "balance")
_TALLY = TypeAdapter(Tally)


def give_to_holders(
    db: Database,
    settings: Settings,
    by_account: Ledger,
    holders: SourceFile,
    cache: Path,
    scratch: Path,
    *,
    rehash: bool,
) -> Ledger:
    """A month is stored again only if its rows change, or the holders of its own accounts."""
    assert settings.source.accounts
    is_split = settings.source.accounts.joint == "split"
    _load_holders(db, settings, holders, scratch)
    parts, unheld, listings = {}, {}, []
    for month, own in by_account.parts.items():
        listings.append(_accounts_of(db, by_account, month, cache, scratch))
        db.view("month_accounts", [listings[-1] / "accounts.parquet"])
        (found,) = db.arrow("ledger/holder_matches").to_pylist()
        unheld[month] = Unheld(*(found[f"count_{name}"] for name in Unheld._fields))
        if unheld[month].accounts == unheld[month].among:
            continue
        entry = cache / fingerprint(own.entry.name, found["content_sum"], is_split)
        if not is_intact(entry, scratch, rehash=rehash):
            _verify(own, month, scratch)
            view_rows(db, "stored", by_account.files(month))
            values: dict[str, Any] = {
                "month": month.index,
                "buckets": by_account.buckets,
                "is_split": is_split,
            }
            with new_entry(entry, scratch) as folder:
                query, rows = sql_text("ledger/held"), folder / "rows"
                written = write_partitions(db, settings.resources, query, HELD, rows, **values)
                (folder / "tally.json").write_bytes(_TALLY.dump_json(written.tallies[month.index]))
        held = _TALLY.validate_json((entry / "tally.json").read_bytes())
        parts[month] = Part(entry, (entry / "rows",), held)
    if any(each.accounts for each in unheld.values()):
        _refuse_other_ids(db, holders, listings, is_any_held=bool(parts))
    for entry in {*cache.glob("*")} - {*listings, *(part.entry for part in parts.values())}:
        discard(entry, scratch)
    return replace(by_account, parts=parts, by_account=by_account, unheld=unheld)


def _load_holders(db: Database, settings: Settings, file: SourceFile, scratch: Path) -> None:
    """Make the table `holders`."""
    source = settings.source
    file_format = source.model_copy(update={"delimiter": None, "sheet": None})
    names = dict(zip(("account_id", "client_id"), id_columns(source), strict=True))
    with open_table(
        db,
        file.path,
        file_format,
        name=file.name,
        expected=[*names, *names.values()],
        scratch=scratch,
        partitions=False,
    ) as table:
        if table.find("month") is not None:
            raise BanksomError(
                f"{file.name} has a column `month`, so past holders would count as joint ones. "
                "Give source.accounts each account's last holders, without that column."
            )
        remedy = "source.accounts needs the columns account_id and client_id."
        columns = [
            table.require(own if table.find(key) is None else key, remedy)
            for key, own in names.items()
        ]
        keep_rows(db, table)
        account, client = map(table.id_text, columns)
        # An outer join gives such rows for a client without an account, and the reverse.
        db.connection.execute(f"delete from kept where is_no_id({account}) or is_no_id({client})")
        for column in columns:
            refuse_bad_ids(db, table, column)
        listed = db.connection.table("kept").select(f"{account} as account, {client} as client")
        listed.create_view("listed_holders")
        db.table("ledger/holders")
    db.connection.execute("drop table kept")


def _accounts_of(db: Database, ledger: Ledger, month: Month, cache: Path, scratch: Path) -> Path:
    entry = cache / f"accounts-{ledger.parts[month].entry.name}"
    if not is_intact(entry, scratch, rehash=True):
        _verify(ledger.parts[month], month, scratch)
        view_rows(db, "stored", ledger.files(month))
        with new_entry(entry, scratch) as folder:
            db.write("ledger/month_accounts", folder / "accounts.parquet")
    return entry


def _verify(part: Part, month: Month, scratch: Path) -> None:
    for rows in part.folders:
        verify_entry(rows.parent, stored_files(rows, month), scratch)


def _refuse_other_ids(
    db: Database, holders: SourceFile, listings: list[Path], *, is_any_held: bool
) -> None:
    db.view("stored", [listing / "accounts.parquet" for listing in listings])
    db.connection.table("holders").unique("account_id as client_id").create_view("client_table")
    db.table("ledger/respelled_clients")
    if differences := respellings(db):
        raise BanksomError(
            f"{holders.name} writes the ids of {sum(differences.values()):,} account(s) otherwise "
            f"than the transactions do: they differ in {', and in '.join(differences)}. Export "
            "the ids as text, in the same form."
        )
    if not is_any_held:
        raise BanksomError(
            f"{holders.name} has none of the transactions' accounts. Check that its account_id "
            "and source.columns.account_id are the same kind of id."
        )
