"""A whole bank through `banksom run`, against a bare DuckDB scan of the same files.

    python benchmarks/scale.py --clients 1735276 --folder /big/disk/scale

With `--categories` it sets a cold run with 20 spending categories beside one without.
The simulated banks stay in the folder and are reused; the workspaces are removed.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from banksom.io.database import connect
from banksom.settings.resources import Resources

BANKSOM = [sys.executable, "-m", "banksom"]
MONTHS = 12


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak GB of the command with its children (the Prefect server among them)."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*BANKSOM, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"banksom {arguments[0]} failed")
    return time.perf_counter() - started, peak / 1e9


def scan(files: list[Path]) -> tuple[float, int]:
    """The better of two reads of every value of every column."""
    times = []
    for _ in range(2):
        with connect(Resources()) as db:
            db.view("bank", files)
            started = time.perf_counter()
            rows, *_ = db.connection.sql("select count(*), max(columns(*)) from bank").fetchall()[0]
            times.append(time.perf_counter() - started)
    return min(times), rows


def print_profile(results: Path) -> None:
    stages: Counter[str] = Counter()
    for name, seconds in json.loads((results / "manifest.json").read_text())["timings"].items():
        stages[re.sub(r" (of bucket )?\d\w*$", "", name)] += seconds
    print("    task seconds:", ", ".join(f"{name} {s:.0f}" for name, s in stages.most_common()))


def run_bank(folder: Path, clients: int) -> float:
    bank, workspace = folder / f"bank-{clients}", folder / "workspace"
    if not (bank / "banksom.toml").exists():
        measure("simulate", "--clients", clients, "--months", MONTHS + 1, "--out", bank)
    files = sorted((bank / "transactions").glob("*.parquet"))
    options = ("--config", bank / "banksom.toml", "--workspace", workspace)
    shutil.rmtree(workspace, ignore_errors=True)

    scan_seconds, rows = scan(files[:MONTHS])
    print(f"{clients:,} clients, {rows:,} rows: bare scan {scan_seconds:.1f} s", flush=True)
    cold, memory = measure("run", *files[:MONTHS], *options)
    print(f"  cold run {cold:.0f} s = {cold / scan_seconds:.1f} scans, {memory:.2f} GB")
    print_profile(workspace / "results" / files[MONTHS - 1].stem)
    following, memory = measure("run", *files, *options)
    print(
        f"  next month {following:.0f} s = {following / cold:.2f} of the cold run, {memory:.2f} GB"
    )
    print_profile(workspace / "results" / files[MONTHS].stem)
    compared, memory = measure("compare", "--k", "4,6,8", *options)
    print(f"  compare {compared:.0f} s = {compared / following:.2f} of that, {memory:.2f} GB")
    stored = sum(path.stat().st_size for path in workspace.rglob("*") if path.is_file())
    source = sum(path.stat().st_size for path in files)
    print(f"  workspace {stored / 1e9:.1f} GB, source files {source / 1e9:.1f} GB", flush=True)
    shutil.rmtree(workspace)
    return cold


def compare_categories(folder: Path, clients: int) -> None:
    """In turns, so that a change in the machine's speed falls on both."""
    banks, workspace = {"without": [], "with": ["--categories"]}, folder / "workspace"
    for name, flags in banks.items():
        if not (folder / name / "banksom.toml").exists():
            size = ("--clients", clients, "--months", MONTHS)
            measure("simulate", *size, "--out", folder / name, *flags)
    seconds = Counter()
    for name in ("without", "with", "with", "without"):
        config = folder / name / "banksom.toml"
        cold, memory = measure("run", "--config", config, "--workspace", workspace)
        print(f"{name} categories: {cold:.0f} s, {memory:.2f} GB", flush=True)
        print_profile(max((workspace / "results").iterdir()))
        shutil.rmtree(workspace)
        seconds[name] += cold
    print(f"With categories it takes {seconds['with'] / seconds['without']:.2f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=1_735_276)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--categories", action="store_true")
    options = parser.parse_args()
    folder = options.folder.absolute()
    if options.categories:
        compare_categories(folder, options.clients)
        return

    started = time.perf_counter()
    subprocess.run([*BANKSOM, "--help"], stdout=subprocess.DEVNULL, check=True)
    print(f"--help {time.perf_counter() - started:.2f} s")
    seconds, memory = measure("demo", "--workspace", folder / "demo")
    print(f"demo {seconds:.0f} s, {memory:.2f} GB", flush=True)
    shutil.rmtree(folder / "demo")

    tenth = run_bank(folder, options.clients // 10)
    whole = run_bank(folder, options.clients)
    print(f"Ten times the clients take {whole / tenth:.1f} times as long")


if __name__ == "__main__":
    main()
