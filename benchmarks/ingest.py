"""Reading speed, as ratios to DuckDB's own work on the same files.

python benchmarks/ingest.py [--rows 6000000] [--months 1] [--ids]
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from banksom.catalogue.channels import FLOW_TYPES
from banksom.io.database import connect
from banksom.io.reading.formats import open_table
from banksom.ledger import ingest, mapping
from banksom.ledger.plain_ids import seem_plain
from banksom.settings import Settings
from banksom.settings.resources import usable_cores
from banksom.workspace import Workspace

ROWS_A_CLIENT_MONTH = 41
TYPES = {
    "client_id": "varchar",
    "account_id": "varchar",
    "timestamp": "timestamp",
    "amount": "decimal(18, 2)",
    "type": "varchar",
    "balance": "decimal(18, 2)",
    "transaction_id": "varchar",
}
ROWS = """
    select
        'C' || lpad((hash(i) % $clients)::varchar, 8, '0') as client_id,
        'A' || lpad((hash(i) % $clients)::varchar, 8, '0') as account_id,
        timestamp '2025-01-01' + to_seconds(i * $months * 30 * 86400 // $rows) as timestamp,
        (((hash(i, 1) % 300000)::bigint - 250000) * 0.01)::decimal(18, 2) as amount,
        $types[1 + (hash(i, 2) % len($types))::integer] as type,
        ((hash(i, 3) % 3000000)::bigint * 0.01)::decimal(18, 2) as balance,
        'T' || i as transaction_id
    from range($rows) as numbers (i)
"""


def timed(work):
    """Wall-clock and processor seconds: the better of two runs."""
    runs = []
    for _ in range(2):
        wall, processor = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - processor))
    return tuple(map(min, zip(*runs, strict=True)))


def compare(title, ours, theirs, rows):
    (wall, processor), (their_wall, their_processor) = timed(ours), timed(theirs)
    print(
        f"{title}: {wall / their_wall:.2f} times as long ({wall:.2f} s, "
        f"{rows / wall / 1e6:.1f} million rows/s; processor {processor:.2f} s against "
        f"{their_processor:.2f} s, {processor / their_processor:.2f} times)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("--months", type=int, default=1)
    parser.add_argument("--ids", action="store_true", help="give the rows transaction ids")
    options = parser.parse_args()
    types = {name: kind for name, kind in TYPES.items() if options.ids or name != "transaction_id"}
    values = {
        "rows": options.rows,
        "months": options.months,
        "clients": options.rows // options.months // ROWS_A_CLIENT_MONTH,
        "types": list(FLOW_TYPES),
    }
    source = Settings().source
    with tempfile.TemporaryDirectory() as folder, connect(Settings().resources) as db:
        parquet, text = Path(folder, "rows.parquet"), Path(folder, "rows.csv")
        run = db.connection.execute
        run(f"copy (select {', '.join(types)} from ({ROWS})) to '{parquet}'", values)
        run(f"copy (from '{parquet}') to '{text}'")
        typed = f"read_csv('{text}', header = true, auto_detect = false, columns = {types})"

        def scan(rows, columns=types):
            run(f"select {', '.join(f'last({name})' for name in columns)} from {rows}").fetchall()

        def read_text():
            with open_table(db, text, source) as table:
                fields = mapping.find_fields(table, source)
                style = mapping.find_style(db, table, source, fields, mapping.Hints(), whole=False)
                is_plain = seem_plain(db, table, fields)
                mapping.define_mapped(db, table, source, fields, style, is_plain)
                scan(
                    "mapped",
                    [*(name.replace("timestamp", "booked_at") for name in types), "problem"],
                )

        def ingest_afresh(path):
            with tempfile.TemporaryDirectory(dir=folder) as root:
                ingest(Settings(source={"files": [path]}), Workspace(Path(root)))

        print(f"{options.rows:,} rows in {options.months} month(s), {usable_cores()} threads")
        compare(
            "Parquet to ledger, against a scan of all columns",
            lambda: ingest_afresh(parquet),
            lambda: scan(f"'{parquet}'"),
            options.rows,
        )
        compare(
            "CSV read and checked, against a typed read",
            read_text,
            lambda: scan(typed),
            options.rows,
        )
        compare(
            "CSV to ledger, against a typed read into one Parquet file",
            lambda: ingest_afresh(text),
            lambda: run(f"copy (from {typed}) to '{folder}/copy.parquet'"),
            options.rows,
        )
    print(f"Peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main()
