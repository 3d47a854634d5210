"""One bucket's month, from transactions to partials."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from banksom.arrays import Ints
from banksom.catalogue.categories import category_words
from banksom.catalogue.channels import EVENT_TYPES, OTHER
from banksom.features.own import own_months, sandbox
from banksom.features.partials import chain
from banksom.features.partials.chain import MICROSECONDS_A_DAY
from banksom.features.partials.movements import Movements, digits, money, read_movements
from banksom.features.partials.store import MonthFiles
from banksom.features.partials.totals import debits_by_channel, totals_by_type
from banksom.io.database import Database
from banksom.io.parquet import OPTIONS
from banksom.months import Month
from banksom.settings import Settings

STEPS = ("by_type", "flows", "large_flows", "sweeps", "balances")
NO_SPENDING = pa.schema(
    {
        "client_number": pa.int32(),
        "category": pa.string(),
        "spent_digits": pa.int64(),
        "payments": pa.int32(),
    }
).empty_table()
BLANKS = ("", "-", "null", "nan", "n/a", "#n/a", "\\n")


def summarise_month(
    db: Database, stored: Sequence[Path], month: Month, settings: Settings, files: MonthFiles
) -> None:
    """Needs the views `previous_partials` and `previous_accounts`."""
    catalogue = settings.features.catalogue
    types, channels = catalogue.types, [*catalogue.channels, OTHER.code]
    of_type = [catalogue.channel_of_type.get(name) for name in types]
    channel_of_type = np.array([channels.index(code) if code else -1 for code in of_type])
    db.connection.execute("set arrow_output_version = '1.5'")  # DECIMAL(18) leaves as 64 bits
    scale = [settings.features.money_scale]
    db.connection.execute("set variable money_scale = ?::decimal(18, 4)", scale)
    db.connection.execute("set variable cash = ?", [types.index("cw")])
    db.connection.register("types", pa.table({"type_code": range(len(types)), "kind": types}))
    rows = read_movements(stored, db.connection.table("previous_accounts").to_arrow_table(), month)
    clients = rows.accounts["client_id"].combine_chunks().dictionary_encode()
    client_ids, client_of_account = clients.dictionary, clients.indices.to_numpy()
    type_codes = _number_types(rows.types, types)
    is_flow = (channel_of_type >= 0).take(type_codes)
    days = (rows.time // MICROSECONDS_A_DAY).astype(np.int8)
    movements = {
        "client_number": np.repeat(client_of_account, np.diff(rows.bounds)),
        "type_code": type_codes,
        "direction": np.sign(rows.amount).astype(np.int8) * is_flow,
        "category_code": _number_categories(db, rows.categories),
        "time_in_month": rows.time,
        "day_of_month": days + 1,
        "is_weekend": ((np.arange(month.days) + month.first_day.weekday()) % 7 >= 5).take(days),
        "amount": money(rows.amount),
        "balance": money(rows.balance),
    }
    db.connection.register("movements", pa.table(movements))
    if rows.categories.null_count < len(rows.categories):
        db.write("partials/categories", files.spending)
    else:
        pq.write_table(NO_SPENDING, files.spending)

    if settings.features.own:
        with sandbox(settings) as own_db:
            seen = db.arrow("partials/own_rows", first_day=month.first_day)
            own = own_months(own_db, settings.features, seen)
        ids = client_ids.take(own["client_number"])
        pq.write_table(own.set_column(0, "client_id", ids), files.own)

    is_event = np.isin(types, EVENT_TYPES).take(type_codes)
    balances = _follow_balances(rows, is_event, client_of_account.astype(np.int64), month.days)
    daily_balances = {
        "client_number": np.arange(len(client_ids), dtype=np.int32),
        "client_id": client_ids,
        "opening_balance": money(balances.opening),
        "count_balance_breaks": balances.breaks,
        "daily": pa.FixedSizeListArray.from_arrays(money(balances.daily.ravel()), month.days),
    }
    totals = totals_by_type(movements, rows.amount, len(types))
    daily_balances |= debits_by_channel(totals, channel_of_type, channels, len(client_ids))
    daily_balances |= _month_before(db, client_ids)
    db.connection.register("totals", totals)
    db.connection.register("daily_balances", pa.table(daily_balances))
    db.views(*(f"partials/{name}" for name in STEPS))
    partials = db.arrow(
        "partials/client_months", month_index=month.index, first_day=month.first_day
    )
    pq.write_table(
        partials, files.clients, store_decimal_as_integer=True, store_schema=False, **OPTIONS
    )
    closing = rows.accounts.set_column(2, "balance", money(balances.by_account))
    pq.write_table(closing, files.accounts, use_dictionary=False, write_statistics=False)


def _month_before(db: Database, client_ids: pa.Array) -> dict[str, pa.ChunkedArray]:
    """What each client's month takes from the one before, in the order of `client_ids`."""
    carried = "columns('^(client_id|first_month|peak_balance|days_(after|to)_.*)$')"
    earlier = db.connection.table("previous_partials").select(carried).to_arrow_table()
    earlier = earlier.take(pc.index_in(client_ids, value_set=earlier["client_id"]))
    return {f"earlier_{name}": earlier[name] for name in earlier.column_names}


def _number_types(spelt: pa.DictionaryArray, types: Sequence[str]) -> NDArray[np.uint8]:
    """A row without a type is `other`."""
    codes = [types.index(name) for name in (*spelt.dictionary.to_pylist(), "other")]
    places: Ints = spelt.indices.fill_null(len(codes) - 1).to_numpy()
    return np.array(codes, np.uint8).take(places)


def _number_categories(db: Database, encoded: pa.DictionaryArray) -> pa.Array:
    """A code for each row, and the table `categories` with each code's words."""
    words = [category_words(each) for each in encoded.dictionary.to_pylist()]
    filled = pa.array([None if each in BLANKS else each for each in words], pa.string())
    tidy = filled.dictionary_encode()
    codes = {"category_code": np.arange(len(tidy.dictionary)), "category": tidy.dictionary}
    db.connection.register("categories", pa.table(codes))
    return tidy.indices.take(encoded.indices)


def _follow_balances(
    rows: Movements, is_event: NDArray[np.bool_], client_of_account: Ints, days: int
) -> chain.Balances:
    clients = client_of_account.max(initial=-1) + 1
    balances = chain.Balances(
        daily=np.zeros((clients, days), np.int64),
        opening=np.zeros(clients, np.int64),
        breaks=np.zeros(clients, np.int64),
        by_account=digits(rows.accounts["balance"]).copy(),
    )
    busiest = np.diff(rows.bounds).max(initial=0)
    room = chain.Room(np.empty(busiest, chain.MOVEMENT), np.empty((3, busiest), np.int64))
    columns = chain.Columns(rows.time, rows.amount, rows.balance, is_event)
    chain.follow_balances(columns, rows.bounds, client_of_account, room, balances)
    return balances
