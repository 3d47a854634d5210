"""The report's share of the demo's run time, and its cost as the bank grows.

Run `python benchmarks/report.py` on a quiet machine. `--clients 20000 1700000` reaches full size,
which takes 2 GB of disk.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.features.clients import Clients
from banksom.features.store import FeatureTables
from banksom.io.parquet import parquet_writer
from banksom.months import Month
from banksom.records import FunnelStep
from banksom.settings import Settings
from banksom.workspace import Workspace
from banksom.workspace.run import Run, new_run

sys.path.append(str(Path(__file__).parents[1]))
from tests.modelling.mixed_bank import MixedBank
from tests.stages import segment_run

BLOCK = 20_000


def time_demo(folder: Path) -> None:
    started = time.perf_counter()
    command = [sys.executable, "-m", "banksom", "demo", "--workspace", str(folder)]
    subprocess.run(command, check=True, capture_output=True)
    whole = time.perf_counter() - started
    results = max((folder / "results").iterdir())
    timings = json.loads((results / "manifest.json").read_bytes())["timings"]
    own = timings["names and labels"] + timings["profiles"] + timings["report"]
    megabytes = (results / "report.html").stat().st_size / 1e6
    print(f"Demo: {whole:.1f} s, of which profiles and report {own:.1f} s ({own / whole:.0%}).")
    print(f"Its report has {megabytes:.2f} MB.\n")


def write_bank(run: Run, clients: int) -> tuple[Clients, FeatureTables]:
    """One block of clients, repeated with a little noise so that no values tie."""
    block = MixedBank(min(BLOCK, clients)).features(12).add_suffix("_L12M")
    rng = np.random.default_rng(0)
    ids = pd.Series(np.arange(clients)).map("C{:08}".format)
    features = FeatureTables({12: run.folder / "features_l12m.parquet"}, run.work / "table.parquet")
    selected = Clients(run.work / "clients.parquet", [], [FunnelStep("In the window", clients)])
    with parquet_writer(features.files[12]) as write:
        for start in range(0, clients, BLOCK):
            part = block.iloc[: clients - start]
            part = part * rng.uniform(0.97, 1, part.shape)
            own = pa.array(ids[start : start + BLOCK])
            write(pa.Table.from_pandas(part, preserve_index=False).add_column(0, "client_id", own))
    statuses = {"client_id": ids, "status": "eligible", "provisional_months": np.nan}
    pd.DataFrame(statuses).to_parquet(selected.statuses)
    listed = {"age": rng.integers(18, 90, clients), "product": rng.choice([*"abcd"], clients)}
    pd.DataFrame({"client_id": ids, **listed}).to_parquet(features.client_table)
    return selected, features


def read_columns(features: Path) -> None:
    """The least that exact profiles could cost."""
    with pq.ParquetFile(features) as file:
        for name in file.schema_arrow.names[1:]:
            file.read([name], use_threads=False)


def measure(folder: Path, clients: int) -> dict[str, float]:
    workspace = Workspace(folder)
    workspace.create()
    settings = Settings.model_validate({"features": {"horizons": [12]}})
    with new_run(settings, workspace, Month.parse("2025-12")) as run:
        results = segment_run(run, *write_bank(run, clients), has_report=True).folder
    timings = json.loads((results / "manifest.json").read_bytes())["timings"]
    started = time.perf_counter()
    read_columns(results / "features_l12m.parquet")
    read = time.perf_counter() - started
    # The features are profiled where the segments are named. Without Prefect, a stage is timed
    # under its function's name.
    profiles = timings["label_clients"] + timings["profile_segments"]
    return {
        "profiles s": profiles,
        "report s": timings["report_on_segments"],
        "profiles / read": profiles / read,
        "report MB": (results / "report.html").stat().st_size / 1e6,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--no-demo", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not options.no_demo:
            time_demo(Path(scratch, "demo"))
        table = {n: measure(Path(scratch, str(n)), n) for n in options.clients}
    print(pd.DataFrame(table).T.rename_axis("clients").round(2).to_string())


if __name__ == "__main__":
    main()
