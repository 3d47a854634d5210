"""One bucket's month, from transactions to partials."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.catalogue import TYPES
from banksom.database import Database
from banksom.months import Month
from banksom.partials.chain import UNKNOWN, Ints, Movements, follow_balances

MONEY = pa.decimal64(18, 4)


def summarise_month(
    db: Database, month: Month, money_scale: float, clients_file: Path, accounts_file: Path
) -> None:
    """Needs the views `transactions`, `previous_partials` and `previous_accounts`."""
    db.connection.execute("set arrow_output_version = '1.5'")  # DECIMAL(18) leaves as 64 bits
    db.connection.execute("create type transaction_type as enum (select unnest(?))", [TYPES])
    db.table("partials/accounts")
    db.table("partials/movements", first_day=month.first_day)
    db.table("partials/flows")
    db.table("partials/large_flows", money_scale=money_scale)
    db.table("partials/sweeps")
    daily_balances, closing_balances = _follow_balances(db, month)
    db.connection.register("daily_balances", daily_balances)
    db.table("partials/balances", money_scale=money_scale)
    db.table("partials/settled_spells")
    db.write("partials/client_months", clients_file, month_index=month.index)
    pq.write_table(closing_balances, accounts_file, use_dictionary=False)


def _follow_balances(db: Database, month: Month) -> tuple[pa.Table, pa.Table]:
    accounts = db.connection.table("accounts").to_arrow_table()
    columns = "account_number::bigint as account, time_in_month, amount, balance, is_event"
    rows = db.connection.table("movements").select(columns).to_arrow_table()
    movements = Movements(
        account=_integers(rows["account"]),
        time=_integers(rows["time_in_month"]),
        amount=_integers(rows["amount"]),
        balance=_integers(rows["balance"]),
        is_event=np.array(rows["is_event"], dtype=np.bool_),
    )
    client_of = _integers(accounts["client_number"])
    carried = _integers(accounts["carried_balance"])
    balances = follow_balances(movements, client_of, carried, month.days)

    client_numbers, first_accounts = np.unique(client_of, return_index=True)
    daily_balances = {
        "client_number": client_numbers.astype(np.int32),
        "client_id": accounts["client_id"].take(first_accounts),
        "opening_balance": _money(balances.opening),
        "count_balance_breaks": balances.breaks,
        "daily": pa.FixedSizeListArray.from_arrays(_money(balances.daily.ravel()), month.days),
    }
    closing_balances = accounts.select(["client_id", "account_id"]).append_column(
        "balance", _money(balances.account_closing)
    )
    return pa.table(daily_balances), closing_balances


def _integers(column: pa.ChunkedArray) -> Ints:
    """A 64-bit column's digits, in a read-only array: the kernel is compiled for that one kind."""
    digits: Ints = column.combine_chunks().view(pa.int64()).fill_null(UNKNOWN).to_numpy()
    return digits


def _money(digits: Ints) -> pa.Array:
    return pa.array(digits, mask=digits == UNKNOWN).view(MONEY)
