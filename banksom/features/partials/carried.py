"""What a bucket's month takes from the one before."""

from pathlib import Path
from typing import NamedTuple, Self

import pyarrow as pa
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.io.database import Database
from banksom.ledger.money import MONEY

CLIENTS = pa.schema(
    {
        "client_id": pa.string(),
        "first_month": pa.int32(),
        "peak_balance": MONEY,
        "days_after_peak": pa.int32(),
        **{f"days_to_spend_{percent}": pa.int32() for percent in (90, 75, 50, 25)},
    }
)
ACCOUNTS = pa.schema({"client_id": pa.string(), "account_id": pa.string(), "balance": MONEY})
TELLING_CLIENTS = 20


class Carried(NamedTuple):
    """By default nothing, as in the first month."""

    clients: pa.Table = CLIENTS.empty_table()
    """In the order of their first month and then of their id."""
    accounts: pa.Table = ACCOUNTS.empty_table()

    @classmethod
    def read(cls, clients: Path, accounts: Path) -> Self:
        with pq.ParquetFile(clients) as one, pq.ParquetFile(accounts) as other:
            return cls(one.read(CLIENTS.names, use_threads=False), other.read(use_threads=False))

    @classmethod
    def archived(cls, db: Database, closing_balances: Path, buckets: int, bucket: int) -> Self:
        """Needs the view `transactions` of the month that follows."""
        db.view("closing_balances", [closing_balances])
        db.table("partials/previous_accounts", buckets=buckets, bucket=bucket)
        clients, known = db.frame("partials/known_accounts").iloc[0]
        if clients >= TELLING_CLIENTS and known < clients / 2:
            raise BanksomError(
                f"Most clients have other account ids than in {closing_balances.stem}, whose "
                "extract is archived, so their balances would count twice. Export the ids as they "
                "were, or give --workspace a new folder for the new ones."
            )
        accounts = db.connection.table("previous_accounts").to_arrow_table()
        return cls(db.arrow("partials/previous_partials"), accounts)
