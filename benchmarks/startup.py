"""A small bank from a fresh workspace, beside another checkout of banksom, such as a release.

    python benchmarks/startup.py --against ../banksom-0.1.0 [--config FILE] [--rounds 5]

Without `--config` it simulates 200 clients. Both sides run in this environment, in turns, after
one round that fills the caches of Python, numba and banksom.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

CHECKOUT = Path(__file__).parents[1]


def environment_of(checkout: Path) -> dict[str, str]:
    ignored = ("PREFECT_", "PYTHONDONTWRITEBYTECODE")
    environment = {name: v for name, v in os.environ.items() if not name.startswith(ignored)}
    return environment | {"PYTHONPATH": str(checkout)}


def banksom(checkout: Path, *arguments: object) -> tuple[float, float]:
    """Seconds on the clock, and of processor time with the Prefect server's."""
    started, before = time.perf_counter(), processor_seconds()
    done = subprocess.run(
        [sys.executable, "-P", "-m", "banksom", *map(str, arguments)],
        env=environment_of(checkout),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"banksom {arguments[0]} failed in {checkout}:\n{done.stderr}")
    return time.perf_counter() - started, processor_seconds() - before


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(other: Path, config: Path, rounds: int, folder: Path) -> None:
    times: dict[Path, list[tuple[float, float]]] = {other: [], CHECKOUT: []}
    for number in range(rounds + 1):
        for side, checkout in enumerate(times):
            workspace = folder / f"workspace-{number}-{side}"
            measured = banksom(checkout, "run", "--config", config, "--workspace", workspace)
            times[checkout] += [measured] if number else []
    for index, kind in enumerate(("clock", "processor")):
        theirs, ours = (median(each[index] for each in side) for side in times.values())
        print(f"{kind:>9}: {ours:.1f} s against {theirs:.1f} s, or {ours / theirs:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, required=True)
    parser.add_argument("--config", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    other = options.against.absolute()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if not options.config:
            banksom(other, "simulate", "--clients", 200, "--months", 12, "--out", folder / "bank")
        compare(other, options.config or folder / "bank/banksom.toml", options.rounds, folder)


if __name__ == "__main__":
    main()
