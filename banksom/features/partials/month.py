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
from banksom.features.partials.carried import Carried
from banksom.features.partials.days import describe_days
from banksom.features.partials.large_flows import flows_above
from banksom.features.partials.movements import (
    DIRECTIONS,
    Movements,
    Types,
    read_movements,
    type_and_direction,
)
from banksom.features.partials.room import Room
from banksom.features.partials.store import MonthFiles
from banksom.features.partials.totals import (
    debits_by_category,
    debits_by_channel,
    tidy_categories,
    totals_by_type,
)
from banksom.io.database import Database
from banksom.io.parquet import never_null
from banksom.ledger.money import digits, digits_of, money
from banksom.months import Month
from banksom.settings import Settings


def summarise_month(
    db: Database,
    room: Room,
    stored: Sequence[Path],
    month: Month,
    settings: Settings,
    previous: Carried,
    files: MonthFiles,
) -> None:
    catalogue = settings.features.catalogue
    channels = [*catalogue.channels, OTHER.code]
    of_type = [catalogue.channel_of_type.get(name) for name in catalogue.types]
    channel_of_type = np.array([channels.index(code) if code else -1 for code in of_type])
    types = Types(catalogue.types, channel_of_type >= 0)
    db.connection.execute("set arrow_output_version = '1.5'")  # DECIMAL(18) leaves as 64 bits
    codes = {"type_code": range(len(types.names)), "kind": types.names}
    db.connection.register("types", pa.table(codes))
    earlier, accounts = previous
    movements = read_movements(stored, month, types, earlier["client_id"], accounts, room)
    _write(debits_by_category(movements, month, len(types.names), room), files.spending)
    if settings.features.own:
        pq.write_table(_own_columns(db, settings, movements, month), files.own)

    count_clients = len(movements.client_ids)
    scale = digits_of(settings.features.money_scale)
    balances = _follow_balances(movements, month.days)
    totals = totals_by_type(movements, month, len(types.names), room)
    db.connection.register("totals", totals)
    db.views("partials/by_type")
    db.connection.register("withdrawals", _withdrawals(movements, types))
    earlier = earlier.rename_columns([f"earlier_{name}" for name in earlier.column_names])
    carried = _by_client(earlier, np.arange(len(earlier)), count_clients)
    columns = {
        "client_id": movements.client_ids,
        "opening_balance": money(balances.opening),
        "count_balance_breaks": balances.breaks,
        **carried,
        **describe_days(balances.daily, digits(carried["earlier_peak_balance"]), scale),
        **flows_above(movements, scale),
        **debits_by_channel(totals, channel_of_type, channels, count_clients),
    }
    for name in ("flows", "sweeps"):
        table = db.arrow(f"partials/{name}")
        numbers = table["client_number"].to_numpy()
        columns |= _by_client(table.drop_columns("client_number"), numbers, count_clients)
    db.connection.register("month_totals", pa.table(columns))
    partials = db.arrow(
        "partials/client_months", month_index=month.index, first_day=month.first_day
    )
    filled = [name for name in partials.column_names if not partials[name].null_count]
    _write(partials.cast(never_null(partials.schema, filled)), files.clients)
    _write(movements.accounts.append_column("balance", money(balances.by_account)), files.accounts)


def _write(table: pa.Table, path: Path) -> None:
    """Numbers as differences are smaller than compressed ones, and read twice as fast."""
    texts = [field.name for field in table.schema if field.type == pa.string()]
    numbers = [name for name in table.column_names if name not in texts]
    pq.write_table(
        table,
        path,
        column_encoding=dict.fromkeys(numbers, "DELTA_BINARY_PACKED"),
        compression=dict.fromkeys(texts, "lz4"),
        use_dictionary=["category"],
        store_decimal_as_integer=True,
        write_batch_size=16_384,
        write_statistics=False,
    )


def _by_client(table: pa.Table, numbers: Indices, count_clients: int) -> dict[str, Any]:
    """The columns in the order of the rows' client numbers, with nulls for the other clients."""
    places = np.full(count_clients, -1)
    places[numbers] = np.arange(len(table))
    table = table.take(pa.array(places, mask=places < 0))
    return dict(zip(table.column_names, table.columns, strict=True))


def _as_table(movements: Movements, chosen: Indices) -> pa.Table:
    rows, bounds = movements.rows.take(chosen), movements.client_bounds
    of_each_client = np.diff(chosen.searchsorted(bounds))
    return pa.table(
        {
            "client_number": np.repeat(np.arange(len(of_each_client)), of_each_client),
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
    db.connection.unregister("movements")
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
