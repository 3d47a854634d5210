"""One bucket's month, from transactions to partials."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.arrays import Indices
from banksom.catalogue.channels import OTHER
from banksom.features.own import own_months, sandbox
from banksom.features.partials import chain
from banksom.features.partials.movements import (
    DIRECTIONS,
    Movements,
    Types,
    read_movements,
    type_and_direction,
)
from banksom.features.partials.store import MonthFiles
from banksom.features.partials.thresholds import days_above, flows_above
from banksom.features.partials.totals import (
    debits_by_category,
    debits_by_channel,
    tidy_categories,
    totals_by_type,
)
from banksom.io.database import Database
from banksom.io.parquet import OPTIONS
from banksom.ledger.money import digits, money
from banksom.months import Month
from banksom.settings import Settings

CARRIED = "columns('^(client_id|first_month|peak_balance|days_(after|to)_.*)$')"


def summarise_month(
    db: Database, stored: Sequence[Path], month: Month, settings: Settings, files: MonthFiles
) -> None:
    """Needs the views `previous_partials` and `previous_accounts`."""
    catalogue = settings.features.catalogue
    channels = [*catalogue.channels, OTHER.code]
    of_type = [catalogue.channel_of_type.get(name) for name in catalogue.types]
    channel_of_type = np.array([channels.index(code) if code else -1 for code in of_type])
    types = Types(catalogue.types, channel_of_type >= 0)
    db.connection.execute("set arrow_output_version = '1.5'")  # DECIMAL(18) leaves as 64 bits
    codes = {"type_code": range(len(types.names)), "kind": types.names}
    db.connection.register("types", pa.table(codes))
    earlier = db.connection.table("previous_partials").select(CARRIED).to_arrow_table()
    accounts = db.connection.table("previous_accounts").to_arrow_table()
    movements = read_movements(stored, month, types, earlier["client_id"], accounts)
    pq.write_table(debits_by_category(movements, month), files.spending, write_statistics=False)
    if settings.features.own:
        pq.write_table(_own_columns(db, settings, movements, month), files.own)

    count_clients, scale = len(movements.client_ids), _money_scale(db, settings)
    balances, totals = _follow_balances(movements, month.days), totals_by_type(movements, month)
    db.connection.register("totals", totals)
    db.views("partials/by_type")
    db.connection.register("withdrawals", _withdrawals(movements, types))
    earlier = earlier.rename_columns([f"earlier_{name}" for name in earlier.column_names])
    columns = {
        "client_number": np.arange(count_clients, dtype=np.int32),
        "client_id": movements.client_ids,
        "opening_balance": money(balances.opening),
        "count_balance_breaks": balances.breaks,
        "daily": pa.FixedSizeListArray.from_arrays(money(balances.daily.ravel()), month.days),
        **days_above(balances.daily, scale),
        **flows_above(movements, scale),
        **debits_by_channel(totals, channel_of_type, channels, count_clients),
        **_by_client(db.arrow("partials/flows"), count_clients),
        **_by_client(db.arrow("partials/sweeps"), count_clients),
        **_by_client(
            earlier.add_column(0, "client_number", [np.arange(len(earlier))]), count_clients
        ),
    }
    db.connection.register("month_totals", pa.table(columns))
    db.views("partials/balances")
    partials = db.arrow(
        "partials/client_months", month_index=month.index, first_day=month.first_day
    )
    pq.write_table(
        partials, files.clients, store_decimal_as_integer=True, store_schema=False, **OPTIONS
    )
    closing = movements.accounts.append_column("balance", money(balances.by_account))
    pq.write_table(
        closing, files.accounts, store_decimal_as_integer=True, store_schema=False, **OPTIONS
    )


def _money_scale(db: Database, settings: Settings) -> int:
    scale = db.connection.sql("select ?::decimal(18, 4)", params=[settings.features.money_scale])
    return int(digits(scale.to_arrow_table()[0]).item())


def _by_client(table: pa.Table, count_clients: int) -> dict[str, Any]:
    """Its other columns in the order of `client_number`, with nulls for a client that it lacks."""
    places = np.full(count_clients, -1)
    places[table["client_number"].to_numpy()] = np.arange(len(table))
    table = table.drop_columns("client_number").take(pa.array(places, mask=places < 0))
    return dict(zip(table.column_names, table.columns, strict=True))


def _as_table(movements: Movements, chosen: Indices) -> pa.Table:
    rows, bounds = movements.rows.take(chosen), movements.client_bounds
    return pa.table(
        {
            "client_number": np.repeat(
                np.arange(len(bounds) - 1), np.diff(chosen.searchsorted(bounds))
            ),
            "time_in_month": rows["time"],
            "amount": money(rows["amount"]),
            "balance": money(rows["balance"]),
            "type_code": type_and_direction(rows["kind"])[0],
            "spelling": rows["spelling"],
        }
    )


def _withdrawals(movements: Movements, types: Types) -> pa.Table:
    cash_debit = types.names.index("cw") * DIRECTIONS
    return _as_table(movements, np.flatnonzero(movements.rows["kind"] == cash_debit))


def _own_columns(db: Database, settings: Settings, movements: Movements, month: Month) -> pa.Table:
    rows = _as_table(movements, np.arange(len(movements.rows)))
    categories = tidy_categories(movements.spellings).take(rows["spelling"].combine_chunks())
    db.connection.register("movements", rows.append_column("category", categories))
    with sandbox(settings) as own_db:
        seen = db.arrow("partials/own_rows", first_day=month.first_day)
        own = own_months(own_db, settings.features, seen)
    return own.set_column(0, "client_id", movements.client_ids.take(own["client_number"]))


def _follow_balances(movements: Movements, days: int) -> chain.Balances:
    clients, bounds = len(movements.client_ids), movements.bounds
    balances = chain.Balances(
        daily=np.zeros((clients, days), np.int64),
        opening=np.zeros(clients, np.int64),
        breaks=np.zeros(clients, np.int64),
        by_account=movements.opening.copy(),
    )
    room = np.empty((3, np.diff(bounds).max(initial=0)), np.int64)
    chain.follow_balances(movements.rows, bounds, movements.client_of_account, room, balances)
    return balances
