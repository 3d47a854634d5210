"""How much of a cold run two Dask workers take, each in a network namespace of its own.

    python benchmarks/cluster.py [--clients 173527]

A task's time counts for the machine that started the run for as long as no worker is busy with it.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from banksom.simulation import simulate

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.pipeline.namespaces import run_on_two_workers


def covered(spans):
    """The seconds within any of the spans."""
    seconds = reached = 0
    for start, stop in sorted(spans):
        seconds, reached = seconds + max(stop - max(start, reached), 0), max(stop, reached)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=173_527)
    with tempfile.TemporaryDirectory() as folder:
        bank = simulate(Path(folder, "bank"), parser.parse_args().clients, 12)
        facts = run_on_two_workers(bank.config, Path(folder, "workspace"))
        (manifest,) = Path(folder).glob("workspace/results/*/manifest.json")
        timings, spans = json.loads(manifest.read_text())["timings"], facts["spans"]
    there = sum(stop - start for own in spans.values() for start, stop in own)
    here = {name: max(s - covered(spans.get(name, ())), 0) for name, s in timings.items()}
    print(f"Task time on the workers: {there:.0f} s, {there / (there + sum(here.values())):.0%}")
    print("Not on them:", ", ".join(f"{name} {s:.1f} s" for name, s in here.items() if s > 0.5))
    processor = facts["processor"]
    share = processor["workers"] / sum(processor.values())
    print(f"Processor time on the workers, with start-up and Prefect's server counted: {share:.0%}")


if __name__ == "__main__":
    main()
