"""A small bank from a fresh workspace, beside another checkout of banksom, such as a release.

    python benchmarks/startup.py --against ../banksom-0.1.0 [--config FILE] [--rounds 5]

Without `--config` it simulates 200 clients. Both sides run in this environment, in turns, after
one round that fills the caches of Python, numba and banksom. A third side is an empty flow after
the same start and imports, which is the least that a run could take.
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
EMPTY_FLOW = """
import pathlib, sys
from banksom.cli.session import ready_for_stages
from banksom.settings.resources import Resources
from banksom.workspace import Workspace

workspace = Workspace(pathlib.Path(sys.argv[1]))
workspace.create()
with ready_for_stages(workspace, Resources()):
    import prefect

    prefect.flow(lambda: None, name="empty")()
"""


def environment_of(checkout: Path) -> dict[str, str]:
    ignored = ("PREFECT_", "PYTHONDONTWRITEBYTECODE")
    environment = {name: v for name, v in os.environ.items() if not name.startswith(ignored)}
    return environment | {"PYTHONPATH": str(checkout)}


def python(checkout: Path, *arguments: object) -> tuple[float, float]:
    """Seconds on the clock, and of processor time with the Prefect server's."""
    started, before = time.perf_counter(), processor_seconds()
    done = subprocess.run(
        [sys.executable, "-P", *map(str, arguments)],
        env=environment_of(checkout),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"A run failed in {checkout}:\n{done.stderr}")
    return time.perf_counter() - started, processor_seconds() - before


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(other: Path, config: Path, rounds: int, folder: Path) -> None:
    run = ("-m", "banksom", "run", "--config", config, "--workspace")
    sides = {
        "the other checkout": (other, *run),
        "this one": (CHECKOUT, *run),
        "an empty flow": (CHECKOUT, "-c", EMPTY_FLOW),
    }
    times: dict[str, list[tuple[float, float]]] = {side: [] for side in sides}
    for number in range(rounds + 1):
        for side, command in sides.items():
            measured = python(*command, folder / f"{side} {number}")
            times[side] += [measured] if number else []
    theirs = median(clock for clock, _ in times["the other checkout"])
    for side, measured in times.items():
        clock, processor = map(median, zip(*measured, strict=True))
        print(
            f"{side}: {clock:.1f} s = {clock / theirs:.2f}, with {processor:.1f} processor seconds"
        )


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
            bank = ("--clients", 200, "--months", 12, "--out", folder / "bank")
            python(other, "-m", "banksom", "simulate", *bank)
        compare(other, options.config or folder / "bank/banksom.toml", options.rounds, folder)


if __name__ == "__main__":
    main()
