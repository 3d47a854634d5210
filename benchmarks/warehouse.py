"""From PostgreSQL to the ledger, against a bare ADBC fetch of the same table.

python benchmarks/warehouse.py [--rows 10000000] [--months 12]

It starts a server of its own. Each measurement is a process, so that its memory is its own.
"""

import argparse
import multiprocessing
import os
import resource
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import adbc_driver_postgresql.dbapi

from banksom.ledger import ingest
from banksom.settings import Settings
from banksom.workspace import Workspace

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.warehouse.servers import postgres_server

ROWS_A_CLIENT_MONTH = 41
TABLE = """
    create unlogged table transactions (
        client_id text, account_id text, "timestamp" timestamptz, amount numeric(18, 2),
        type text, balance numeric(18, 2)
    )
"""
MONTH = """
    insert into transactions
    select
        'C' || lpad(client::text, 8, '0'),
        'A' || lpad(client::text, 8, '0'),
        timestamptz '2025-01-01 00:00+02' + interval '{month} months'
            + i * interval '28 days' / {rows},
        (hashint4(i + {month}) % 150000 - 100000) * 0.01,
        (array['pos', 'cnp', 'cw', 'do', 'fee', 'other'])[1 + i % 6],
        hashint4(-i - {month}) % 3000000 * 0.01
    from generate_series(0, {rows} - 1) i, abs(hashint4(i) % {clients}) client
"""


def fetch(_):
    with (
        adbc_driver_postgresql.dbapi.connect(os.environ["BANK_DB"]) as connection,
        connection.cursor() as cursor,
    ):
        batches = cursor.execute("select * from transactions").fetch_record_batch()
        return sum(len(batch) for batch in batches)


def to_ledger(root):
    source = {"database": "env:BANK_DB", "table": "transactions", "timezone": "Africa/Johannesburg"}
    ledger = ingest(Settings(source=source), Workspace(root))
    return sum(map(ledger.count_rows, ledger.months))


def timed(work, root):
    started = time.perf_counter()
    rows = work(root)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return time.perf_counter() - started, peak, rows


def measure(work, root=None):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(timed, work, root).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--months", type=int, default=12)
    options = parser.parse_args()
    rows = -(-options.rows // options.months)
    sizes = {"rows": rows, "clients": rows // ROWS_A_CLIENT_MONTH}
    with postgres_server() as server, tempfile.TemporaryDirectory() as folder:
        os.environ["BANK_DB"] = server.url()
        server.sql(TABLE)
        for month in range(options.months):
            server.sql(MONTH.format(month=month, **sizes))
        server.sql("vacuum analyze transactions")
        fetched = rows * options.months
        print(f"{fetched:,} rows in {options.months} months")

        def compare(title, workspace, expected, rounds=1):
            """In turns, so that a change in the machine's speed falls on both."""
            bare, ours = [], []
            for _ in range(rounds):
                if rounds > 1:
                    shutil.rmtree(Path(folder, workspace), ignore_errors=True)
                bare.append(measure(fetch)[0])
                ours.append(measure(to_ledger, Path(folder, workspace)))
            seconds, peaks, stored = zip(*ours, strict=True)
            assert {*stored} == {expected}
            print(
                f"{title}: {median(seconds) / median(bare):.2f} times as long "
                f"({median(seconds):.1f} s against {median(bare):.1f} s), {max(peaks):.2f} GB"
            )

        compare("To the ledger, without an index", "plain", fetched, rounds=3)
        server.sql('create index on transactions ("timestamp")')
        compare("To the ledger, with an index on the time", "indexed", fetched, rounds=3)
        server.sql(MONTH.format(month=options.months, **sizes) + "; vacuum analyze transactions")
        compare("One more month", "indexed", fetched + rows)
        compare("Nothing new", "indexed", fetched + rows)


if __name__ == "__main__":
    main()
