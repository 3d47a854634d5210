"""Time the simulator against pyarrow alone writing the same rows.

python benchmarks/simulation.py [--clients N]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from banksom.simulation import simulate


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=100_000)
    clients = parser.parse_args().clients
    with tempfile.TemporaryDirectory() as temporary:
        # The second month, so that compiling and drawing the clients are left out.
        marks = []
        bank = simulate(Path(temporary), clients, 2, on_month=lambda _: marks.append(clocks()))
        table = pq.read_table(bank.transactions[1])
        start = clocks()
        pq.write_table(table, Path(temporary) / "again.parquet")
        bare = clocks() - start
    simulated = marks[1] - marks[0]
    print(f"{table.num_rows:,} rows")
    print("| | Million rows a second | CPU ns a row |\n|---|--:|--:|")
    for name, (wall, cpu) in {"simulate and write": simulated, "pyarrow write only": bare}.items():
        print(f"| {name} | {table.num_rows / wall / 1e6:.1f} | {cpu / table.num_rows * 1e9:.0f} |")


if __name__ == "__main__":
    main()
