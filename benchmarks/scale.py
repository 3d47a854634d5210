"""A whole bank through `banksom run`, against a bare DuckDB scan of the same files.

    python benchmarks/scale.py --folder DIR [--clients N] [--against CHECKOUT] [--case CASE]

The cases:
    months      A file a month: a cold run, and then the next month three times
    analyst     The same, and what an analyst would write instead (analyst.py)
    branches    Nine files that each hold a year of a ninth of the clients, and DuckDB's bare work
    categories  A cold run with 20 spending categories, beside one without

`--against` runs another checkout of banksom, such as a release, on the same files.
The simulated banks stay in the folder and are reused; the workspaces are removed.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import duckdb
import psutil
import pyarrow.compute as pc
import pyarrow.parquet as pq
from startup import CHECKOUT, environment_of

from banksom.workspace.fingerprints import file_sha256

MONTHS, BRANCHES, TURNS = 12, 9, 3
AS_SIMULATED = {
    "row_group_size": 250_000,
    "use_dictionary": ["type"],
    "write_statistics": ["timestamp"],
    "store_decimal_as_integer": True,
}


def measure(checkout: Path, *arguments: object) -> tuple[float, float]:
    """Seconds, and peak GB of Python with its children (the Prefect server among them)."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-P", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, env=environment_of(checkout))
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{' '.join(command[2:5])} failed")
    return time.perf_counter() - started, peak / 1e9


def simulated(bank: Path, clients: int, months: int, *flags: str) -> list[Path]:
    if not (bank / "banksom.toml").exists():
        size = ("--clients", clients, "--months", months)
        measure(CHECKOUT, "-m", "banksom", "simulate", *size, "--out", bank, *flags)
    return sorted((bank / "transactions").glob("*.parquet"))


def scan(files: list[Path]) -> float:
    """The better of two reads of every value of every column."""
    times = []
    for _ in range(2):
        with duckdb.connect(config={"memory_limit": "2GB"}) as db:
            started = time.perf_counter()
            bank = db.read_parquet([*map(str, files)])
            ((rows, *_),) = bank.aggregate("count(*), max(columns(*))").fetchall()
            times.append(time.perf_counter() - started)
    print(f"{rows:,} rows: a bare scan takes {min(times):.1f} s")
    return min(times)


def run(title: str, checkout: Path, workspace: Path, unit: float, *arguments: object) -> float:
    os.sync()  # or this run would write out what the one before has left
    seconds, memory = measure(
        checkout, "-m", "banksom", "run", *arguments, "--workspace", workspace
    )
    print(
        f"  {checkout.name}, {title}: {seconds:.1f} s = {seconds / unit:.1f} scans, {memory:.2f} GB"
    )
    manifest = json.loads((max(workspace.glob("results/*")) / "manifest.json").read_text())
    stages: Counter[str] = Counter()
    for name, own in manifest["timings"].items():
        stages[re.sub(r" (of bucket )?\d\w*$", "", name)] += own
    print("    task seconds:", ", ".join(f"{name} {s:.1f}" for name, s in stages.most_common()))
    return seconds


@contextmanager
def undone(workspace: Path) -> Iterator[None]:
    """Takes back a run. A copy of the workspace would not fit, and would be hashed afresh."""

    def contents() -> set[Path]:
        return {p for p in workspace.rglob("*") if not p.is_relative_to(workspace / "prefect")}

    before = contents()
    notes = {path: path.read_bytes() for path in before if path.suffix == ".json"}
    yield
    for path in sorted(contents() - before, reverse=True):
        path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()
    for path, content in notes.items():
        if path.exists() and path.read_bytes() != content:
            path.write_bytes(content)


def by_month(folder: Path, clients: int, checkouts: list[Path]) -> list[tuple[float, float]]:
    """The next month is run in turns, since the machine's speed changes within minutes."""
    bank = folder / f"bank-{clients}"
    files, config = simulated(bank, clients, MONTHS + 1), ("--config", bank / "banksom.toml")
    workspaces = {each: folder / "workspace" / str(n) for n, each in enumerate(checkouts)}
    unit, cold, following = scan(files[:MONTHS]), {}, defaultdict(list)
    for checkout, workspace in reversed(workspaces.items()):
        cold[checkout] = run("cold run", checkout, workspace, unit, *files[:MONTHS], *config)
    for turn in range(TURNS):
        for checkout, workspace in workspaces.items():
            with undone(workspace):
                seconds = run("next month", checkout, workspace, unit, *files, *config)
                following[checkout].append(seconds)
                stored = sum(path.stat().st_size for path in workspace.rglob("*") if path.is_file())
                print(f"    workspace: {stored / 1e9:.1f} GB")
                if checkout == CHECKOUT and turn == TURNS - 1:
                    comparing = ("compare", "--k", "4,6,8", *config, "--workspace", workspace)
                    own, _ = measure(checkout, "-m", "banksom", *comparing)
                    print(f"  compare: {own:.0f} s = {own / seconds:.2f} of the next month")
    shutil.rmtree(folder / "workspace")
    times = [(cold[checkout], median(following[checkout])) for checkout in checkouts]
    for theirs in times[1:]:
        ratios = f"{times[0][0] / theirs[0]:.2f} cold, {times[0][1] / theirs[1]:.2f} the next month"
        print(f"Against the other checkout: {ratios}")
    return times


def beside_analyst(folder: Path, clients: int, checkouts: list[Path]) -> None:
    ours, *_ = by_month(folder, clients, checkouts)
    files = simulated(folder / f"bank-{clients}", clients, MONTHS + 1)
    analyst = Path(__file__).with_name("analyst.py")
    for first, title in enumerate(("cold run", "next month")):
        seconds, memory = measure(CHECKOUT, analyst, *files[first : first + MONTHS])
        print(f"The analyst's {title}: {seconds:.0f} s, {memory:.2f} GB")
        print(f"  banksom takes {ours[first] / seconds:.2f} times as long")


def bare_steps(files: list[Path], target: Path) -> None:
    """The least that stands for the ledger and the partials, with no check and no balance."""
    unit = scan(files)
    steps = {
        "hash of the files": lambda db, file: file_sha256(file),
        "copy into buckets": lambda db, file: (
            db.read_parquet(str(file))
            .select("*, hash(client_id) % 4 as bucket")
            .write_parquet(str(target / file.stem), partition_by=["bucket"])
        ),
        "sum by client and type": lambda db, file: (
            db.read_parquet(str(file))
            .aggregate("client_id, type, sum(amount), count(*)")
            .to_arrow_table()
        ),
    }
    target.mkdir()
    for name, step in steps.items():
        with duckdb.connect(config={"preserve_insertion_order": False}) as db:
            started = time.perf_counter()
            for file in files:
                step(db, file)
        print(f"A bare {name}: {(time.perf_counter() - started) / unit:.1f} scans")
    shutil.rmtree(target)


def by_branch(folder: Path, clients: int, checkouts: list[Path]) -> None:
    """Copies of one small bank under other ids."""
    months = simulated(folder / f"branch-{clients}", clients // BRANCHES, MONTHS)
    files = [folder / f"branch-{clients}" / f"{number}.parquet" for number in range(BRANCHES)]
    for file in (file for file in files if not file.exists()):
        rows = pq.read_table(months)
        for column, name in enumerate(("client_id", "account_id")):
            ids = pc.binary_join_element_wise(rows[name], file.stem, "")
            rows = rows.set_column(column, name, ids)
        pq.write_table(rows, file, **AS_SIMULATED)
    unit = scan(files)
    for checkout in checkouts:
        run("cold run", checkout, folder / "workspace", unit, *files)
        shutil.rmtree(folder / "workspace")
    bare_steps(files, folder / "workspace")


def with_categories(folder: Path, clients: int, checkouts: list[Path]) -> None:
    """In turns, so that a change in the machine's speed falls on both."""
    unit = scan(simulated(folder / "without", clients, MONTHS))
    simulated(folder / "with", clients, MONTHS, "--categories")
    seconds: Counter[str] = Counter()
    for name in ("without", "with", "with", "without"):
        config = ("--config", folder / name / "banksom.toml")
        seconds[name] += run(f"{name} categories", CHECKOUT, folder / "workspace", unit, *config)
        shutil.rmtree(folder / "workspace")
    print(f"With categories it takes {seconds['with'] / seconds['without']:.2f} times as long")


CASES = {
    "months": (by_month, 1_735_276),
    "analyst": (beside_analyst, 173_527),
    "branches": (by_branch, 180_000),
    "categories": (with_categories, 173_527),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--clients", type=int)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--case", choices=CASES, default="months")
    options = parser.parse_args()
    folder, (case, clients) = options.folder.absolute(), CASES[options.case]
    shutil.rmtree(folder / "workspace", ignore_errors=True)
    others = [options.against.absolute()] if options.against else []
    case(folder, options.clients or clients, [CHECKOUT, *others])


if __name__ == "__main__":
    main()
