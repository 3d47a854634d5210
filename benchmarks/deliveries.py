"""What the ledger gate catches, what it lets through, and whether it stops sound banks.

python benchmarks/deliveries.py smallest|labels|alarms [--clients N] [--seeds N ...]
"""

import argparse
import sys
import tempfile
from bisect import bisect_left
from pathlib import Path

import numpy as np

from banksom.ledger import ingest
from banksom.settings import load_settings
from banksom.workspace import Workspace

sys.path.append(str(Path(__file__).parents[1]))
from tests.ledger.damage import Bank, damaged, faults, lifelike, simulated_months
from tests.ledger.labelling import trials

PERCENTAGES = [0.5, 1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 70, 90, 100]
FAULTS = [
    ("missing", "some clients"),
    ("missing", "some rows"),
    ("missing", "last days"),
    ("missing", "some cards"),
    ("doubled", "some rows"),
    ("without types", "some rows"),
    ("all in cents", "some clients"),
    ("amounts in cents", "some cards"),
    ("unsigned", "some clients"),
    ("flipped", "some rows"),
    ("balances in cents", "some clients"),
    ("client ids in lower case", "some clients"),
    ("account ids without zeros", "some clients"),
]


def make_bank(folder, months, options):
    if options.no_balances:
        months = {month: rows.drop(columns="balance") for month, rows in months.items()}
    return Bank(folder / "bank", months, resources={"threads": 1})


def smallest(folder, seed, options):
    """The least of PERCENTAGES at which each fault of the as-of month stops the run."""
    bank = make_bank(folder, simulated_months(folder / "rows", options.clients, 12, seed), options)
    month = max(bank.months)
    for fault in FAULTS:

        def is_stopped(percentage, fault=fault):
            rng = np.random.default_rng(seed)
            rows = damaged(bank.months[month], *fault, percentage / 100, rng)
            bank.deliver(month, rows)
            return rows.empty or bool(bank.faults())

        least = [*PERCENTAGES, "never"][bisect_left(PERCENTAGES, True, key=is_stopped)]
        print(f"{', '.join(fault)}: {least}", flush=True)


def labels(folder, seed, options):
    """Random damage, and the share of clients whose label or eligibility it changes."""
    bank = make_bank(folder, simulated_months(folder / "rows", options.clients, 12, seed), options)
    found = trials(bank, options.trials, np.random.default_rng(seed))
    passed = sorted((t for t in found if t.changed is not None), key=lambda t: -t.changed)
    print(f"seed {seed}: {len(passed)} of {options.trials} pass. The worst:", *passed[:3], sep="\n")


def alarms(folder, seed, options):
    """Every as-of month of a sound bank: with all its files, and then with only the window's."""
    months = simulated_months(folder / "rows", options.clients, 24, seed)
    bank = make_bank(folder, lifelike(months, seed, weekends=seed % 2), options)
    ledger = ingest(bank.settings, bank.workspace)
    found = [faults(bank.settings, bank.workspace, month, ledger) for month in ledger.months]
    for month in ledger.months[12:]:
        (bank.files / f"{month - 12}.parquet").unlink()
        found.append(bank.faults(month))
    report(f"seed {seed}", found)


def alarms_in_files(folder, config, files):
    settings, workspace = load_settings(config, files), Workspace(folder)
    ledger = ingest(settings, workspace)
    report(config, [faults(settings, workspace, month, ledger) for month in ledger.months])


def report(name, found):
    stopped = [*filter(None, found)]
    print(f"{name}: {len(stopped)} of {len(found)} runs stop", *stopped, sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["smallest", "labels", "alarms"])
    parser.add_argument("--clients", type=int, default=2000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101])
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--no-balances", action="store_true")
    parser.add_argument("--config", type=Path, help="count the alarms on this bank instead")
    parser.add_argument("--files", type=Path, nargs="+", default=[])
    options = parser.parse_args()
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as folder:
            if options.config:
                alarms_in_files(Path(folder), options.config, options.files)
            else:
                study = {"smallest": smallest, "labels": labels, "alarms": alarms}[options.study]
                study(Path(folder), seed, options)


if __name__ == "__main__":
    main()
