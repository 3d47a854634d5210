"""How long `banksom explain` takes, start-up included, as the bank grows.

    python benchmarks/explain.py WORKSPACE [--clients N] [--months N]

WORKSPACE is a small one with two published months. No large bank is run: the result files of its
last two months are enlarged, by repeating their clients under new ids with a little noise. The
months before share the labels of the first.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from banksom.answers.month import features_file, published_up_to
from banksom.io.parquet import parquet_writer
from banksom.workspace import Workspace
from banksom.workspace.manifest import StoredFile, write_manifest

BUCKET_CLIENTS = 53_000
"""A run writes a row group for each bucket."""
REPEATS = 5


def enlarge(published, folder, copies):
    """The last copy keeps its ids and values, and lies at the end of the files."""
    shutil.copytree(published.folder, folder)
    name, rng = features_file(published.manifest.model.horizon), np.random.default_rng(0)
    small = pd.read_parquet(folder / name).set_index("client_id")
    with parquet_writer(folder / name) as write:
        for numbers in np.array_split(np.arange(copies), 1 + copies * len(small) // BUCKET_CLIENTS):
            ids = [
                f"{n:05}-{each}" if n < copies - 1 else each
                for n in numbers
                for each in small.index
            ]
            values = np.tile(small.to_numpy().T, len(numbers))
            noisy = values.shape[1] - len(small) * (numbers[-1] == copies - 1)
            values[:, :noisy] *= rng.uniform(0.99, 1, (len(values), noisy))
            write(pa.table([ids, *values], ["client_id", *small.columns]))
    for name in ("labels.parquet", "not_eligible.parquet"):
        duckdb.read_parquet(str(published.folder / name)).query(
            "small",
            f"""select * exclude (n) replace (
                if(n < {copies - 1}, printf('%05d-%s', n, client_id), client_id) as client_id
            ) from small, range({copies}) as copies(n) order by 1""",
        ).write_parquet(str(folder / name))
    sizes = {name: (folder / name).stat().st_size for name in published.manifest.files}
    files = {
        name: StoredFile(sizes[name], x.sha256) for name, x in published.manifest.files.items()
    }
    write_manifest(published.manifest.model_copy(update={"files": files}), folder)


def seconds(*arguments):
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "banksom", *arguments], check=True, capture_output=True
        )
        times.append(time.perf_counter() - started)
    return f"{statistics.median(times):.2f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--clients", type=int, default=1_700_000)
    parser.add_argument("--months", type=int, default=12)
    options = parser.parse_args()
    before, last = published_up_to(options.workspace, None)[-2:]
    labels = last.labels().to_pandas().set_index("client_id")
    known = labels.dropna(subset=["segment", "previous_segment"])
    has_moved = known["segment"] != known["previous_segment"]
    clients = {
        "who stayed": has_moved.idxmin(),
        "who moved": has_moved.idxmax(),
        "not eligible": labels["segment"].isna().idxmax(),
    }
    eligible = int(labels["segment"].count())
    copies = -(-options.clients // eligible)
    with tempfile.TemporaryDirectory() as folder:
        large = Workspace(Path(folder))
        large.create()
        for each in (before, last):
            enlarge(each, large.published(each.month), copies)
        for month in last.month.window(options.months)[:-2]:
            large.published(month).symlink_to(large.published(before.month))
        os.sync()
        print(f"| A client | {eligible:,} clients | {eligible * copies:,} clients |\n|---|--:|--:|")
        for words, client in clients.items():
            cells = (
                seconds("explain", client, "--workspace", x) for x in (options.workspace, folder)
            )
            print(f"| {words} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
