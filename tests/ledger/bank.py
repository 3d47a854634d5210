"""A small bank as plain rows, and ways to write it and read it back."""

import csv
import random
from datetime import datetime, timedelta
from decimal import Decimal

from banksom.io.database import connect
from banksom.ledger import ingest
from banksom.ledger.storage import view_rows
from banksom.settings import Settings
from banksom.workspace import Workspace

SPENDING = ["pos", "pos", "cw", "do", "app", "fee"]


def make_rows(clients=3, months=2, rows_a_month=6, seed=0):
    """Each client has a salary and some debits a month from January 2025, with true balances."""
    rng, rows = random.Random(seed), []
    for client in range(clients):
        balance = Decimal(rng.randrange(500))
        for month in range(1, months + 1):
            count = rows_a_month(month) if callable(rows_a_month) else rows_a_month
            seconds = sorted(rng.sample(range(28 * 86400), count))
            for number, second in enumerate(seconds):
                cents = -rng.randrange(100, 150_000) if number else rng.randrange(300_000, 900_000)
                balance += Decimal(cents).scaleb(-2)
                rows.append(
                    {
                        "client_id": f"{client + 7:04}",
                        "timestamp": datetime(2025, month, 1) + timedelta(seconds=second),
                        "amount": Decimal(cents).scaleb(-2),
                        "type": rng.choice(SPENDING) if number else "other",
                        "balance": balance,
                    }
                )
    return sorted(rows, key=lambda row: row["timestamp"])


def changed(rows, **columns):
    """With columns set to a function of the row, or left out where that is None."""
    return [
        {name: cell for name, cell in row.items() if name not in columns}
        | {name: change(row) for name, change in columns.items() if change}
        for row in rows
    ]


def with_ids(rows):
    return [row | {"transaction_id": f"T{number}"} for number, row in enumerate(rows)]


def in_month(rows, *months):
    return [row for row in rows if row["timestamp"].month in months]


def write_csv(path, rows, encoding="utf-8", **dialect):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]), **{"lineterminator": "\n", **dialect})
        writer.writeheader()
        writer.writerows(rows)
    return path


def load(folder, *files, **source):
    settings = Settings.model_validate({"source": {"files": files, **source}})
    return ingest(settings, Workspace(folder / "workspace"))


def read_back(ledger):
    """Sorted like `as_tuples`."""
    found = []
    with connect(Settings().resources) as db:
        for month in ledger.months:
            for bucket in range(ledger.buckets):
                ledger.open_rows(db, month, bucket)
                query = "select client_id, booked_at, amount, type, balance from transactions"
                found += db.connection.execute(query).fetchall()
    return sorted(found)


def stored_frame(ledger, month):
    """With all the stored columns, and money as decimals."""
    with connect(Settings().resources) as db:
        view_rows(db, "stored", ledger.files(month))
        return db.connection.view("stored").to_arrow_table().to_pandas()


def as_tuples(rows):
    return sorted(
        (r["client_id"], r["timestamp"], r["amount"], r.get("type", "other"), r.get("balance"))
        for r in rows
    )
