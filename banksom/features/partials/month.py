"""One bucket's month, from transactions to partials."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from banksom.arrays import Ints
from banksom.catalogue.categories import category_words
from banksom.catalogue.channels import EVENT_TYPES, OTHER
from banksom.features.own import own_months, sandbox
from banksom.features.partials import chain
from banksom.features.partials.chain import UNKNOWN
from banksom.features.partials.store import MonthFiles
from banksom.io.database import Database
from banksom.months import Month
from banksom.settings import Settings

MONEY = pa.decimal64(18, 4)
BLANKS = ("", "-", "null", "nan", "n/a", "#n/a", "\\n")
MICROSECONDS_A_DAY = 86_400 * 10**6


class Numbering(NamedTuple):
    """Clients and accounts numbered from 0, since integers group several times faster than text."""

    client_ids: pa.Array
    account_ids: pa.Array
    client_of_account: Ints
    account_of_row: Ints


def summarise_month(db: Database, month: Month, settings: Settings, files: MonthFiles) -> None:
    """Needs the views `transactions`, `previous_partials` and `previous_accounts`."""
    catalogue, money_scale = settings.features.catalogue, settings.features.money_scale
    types, channels = catalogue.types, [*map(catalogue.channel_of_type.get, catalogue.types)]
    db.connection.execute("set arrow_output_version = '1.5'")  # DECIMAL(18) leaves as 64 bits
    enums = {"transaction_type": types, "channel_code": (*catalogue.channels, OTHER.code)}
    for name, values in enums.items():
        db.connection.execute(f"create type {name} as enum (select unnest(?))", [values])
    kinds = {"type_code": range(len(types)), "kind": types, "channel": channels}
    db.connection.register("types", pa.table(kinds))
    rows = db.arrow("partials/bookings", first_day=month.first_day)
    previous = db.connection.table("previous_accounts").to_arrow_table()
    numbering = _number(previous, rows)
    type_codes = rows["type_code"].to_numpy()
    days = (rows["time_in_month"].to_numpy() // MICROSECONDS_A_DAY).astype(np.int8)
    movements = {
        "client_number": numbering.client_of_account.astype(np.int32)[numbering.account_of_row],
        "type_code": type_codes,
        "is_flow": np.array([*map(bool, channels)])[type_codes],
        "category_code": _number_categories(db, rows["category"]),
        "time_in_month": rows["time_in_month"],
        "day_of_month": days + 1,
        "is_weekend": (days + month.first_day.weekday()) % 7 >= 5,
        "amount": rows["amount"],
        "balance": rows["balance"],
    }
    db.connection.register("movements", pa.table(movements))
    db.table("partials/by_type")
    db.table("partials/flows")
    db.table("partials/channels")
    db.write("partials/categories", files.spending)
    db.table("partials/large_flows", money_scale=money_scale)
    db.table("partials/sweeps")

    if settings.features.own:
        with sandbox(settings) as own_db:
            seen = db.arrow("partials/own_rows", first_day=month.first_day)
            own = own_months(own_db, settings.features, seen)
        ids = numbering.client_ids.take(own["client_number"])
        pq.write_table(own.set_column(0, "client_id", ids), files.own)

    is_event = np.isin(types, EVENT_TYPES)[type_codes]
    balances = _follow_balances(rows, is_event, numbering, previous, month.days)
    daily_balances = {
        "client_number": np.arange(len(numbering.client_ids), dtype=np.int32),
        "client_id": numbering.client_ids,
        "opening_balance": _money(balances.opening),
        "count_balance_breaks": balances.breaks,
        "daily": pa.FixedSizeListArray.from_arrays(_money(balances.daily.ravel()), month.days),
    }
    db.connection.register("daily_balances", pa.table(daily_balances))
    db.table("partials/balances", money_scale=money_scale)
    db.table("partials/closed_spells")
    db.write(
        "partials/client_months", files.clients, month_index=month.index, first_day=month.first_day
    )
    accounts = {
        "client_id": numbering.client_ids.take(numbering.client_of_account),
        "account_id": numbering.account_ids,
        "balance": _money(balances.by_account),
    }
    pq.write_table(pa.table(accounts), files.accounts, use_dictionary=False)


def _number(previous: pa.Table, rows: pa.Table) -> Numbering:
    """Last month's accounts come first, so they keep their numbers."""
    clients, accounts = (
        pa.chunked_array(previous[name].chunks + rows[name].chunks, rows[name].type)
        .dictionary_encode()
        .combine_chunks()
        for name in ("client_id", "account_id")
    )
    # Two clients may use one account id, so an account is the pair.
    width = max(len(accounts.dictionary), 1)
    pair_of_row = clients.indices.to_numpy().astype(np.int64) * width + accounts.indices.to_numpy()
    account_of_row, pairs = pd.factorize(pair_of_row)
    return Numbering(
        client_ids=clients.dictionary,
        account_ids=accounts.dictionary.take(pairs % width),
        client_of_account=pairs // width,
        account_of_row=account_of_row[previous.num_rows :],
    )


def _number_categories(db: Database, spellings: pa.ChunkedArray) -> pa.Array:
    """A code for each row, and the table `categories` with each code's words."""
    encoded = spellings.dictionary_encode().combine_chunks()
    words = [category_words(each) for each in encoded.dictionary.to_pylist()]
    filled = pa.array([None if each in BLANKS else each for each in words], pa.string())
    tidy = filled.dictionary_encode()
    codes = {"category_code": np.arange(len(tidy.dictionary)), "category": tidy.dictionary}
    db.connection.register("categories", pa.table(codes))
    return tidy.indices.take(encoded.indices)


def _follow_balances(
    rows: pa.Table, is_event: NDArray[np.bool_], numbering: Numbering, previous: pa.Table, days: int
) -> chain.Balances:
    clients, accounts = len(numbering.client_ids), len(numbering.account_ids)
    columns = chain.Columns(
        account=numbering.account_of_row,
        time=_integers(rows["time_in_month"]),
        amount=_integers(rows["amount"]),
        balance=_integers(rows["balance"]),
        is_event=is_event,
    )
    counts = np.bincount(columns.account, minlength=accounts)
    bounds = np.concatenate([[0], np.cumsum(counts)])
    by_time = np.argsort(columns.time, kind="stable")  # quick on an extract that is nearly in order
    grouped = np.empty(rows.num_rows, chain.MOVEMENT)
    chain.group_by_account(columns, by_time, bounds.copy(), grouped)

    balances = chain.Balances(
        daily=np.zeros((clients, days), np.int64),
        opening=np.zeros(clients, np.int64),
        breaks=np.zeros(clients, np.int64),
        by_account=np.full(accounts, UNKNOWN),
    )
    balances.by_account[: previous.num_rows] = _integers(previous["balance"])
    room = np.empty((3, counts.max(initial=0)), np.int64)
    chain.follow_balances(grouped, bounds, numbering.client_of_account, room, balances)
    return balances


def _integers(column: pa.ChunkedArray) -> Ints:
    """The digits of a 64-bit column."""
    digits: Ints = column.combine_chunks().view(pa.int64()).fill_null(UNKNOWN).to_numpy()
    return digits


def _money(digits: Ints) -> pa.Array:
    return pa.array(digits, mask=digits == UNKNOWN).view(MONEY)
