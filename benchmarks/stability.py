"""How well each recipe's segments hold, as the mean adjusted Rand index over all eligible clients.

python benchmarks/stability.py [--seeds N] [--clients N] [--berka FOLDER] [--months]
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from banksom.cli.session import prefect_running
from banksom.months import Month
from banksom.settings import Settings, load_settings
from banksom.simulation import Shift, simulate
from banksom.simulation.bank import DEFAULT_START
from banksom.validity.agreement import agreement
from banksom.workspace import Workspace
from banksom.workspace.run import new_run

sys.path.append(str(Path(__file__).parents[1]))
from tests.modelling.mixed_bank import MixedBank
from tests.stages import segment_run, write_features
from tests.support import compute_features

RECIPES = ("thesis", "stable")
DECEMBER = DEFAULT_START + 11


def with_model(settings, **model):
    return settings.model_copy(update={"model": settings.model.model_copy(update=model)})


def fresh_workspace(folder):
    shutil.rmtree(folder / "workspace", ignore_errors=True)
    workspace = Workspace(folder / "workspace")
    workspace.create()
    return workspace


def score(folder, settings, month, make_features, personas, seed):
    """For each recipe: between samples, between horizons, against personas, smallest segment."""
    scores = {}
    for recipe in RECIPES:
        own = with_model(settings, recipe=recipe, seed=seed)
        with new_run(own, fresh_workspace(folder), month) as run:
            result = segment_run(run, *make_features(run))
        fits, found = result.by_fit, np.nan
        if personas is not None:
            truth = personas[fits.index]
            found = np.mean([agreement(truth, fits[fit]).adjusted_rand for fit in fits])
        smallest = min(each.share for each in result.manifest.segments)
        scores[recipe] = [*vars(result.manifest.stability).values(), found, smallest]
    return scores


def simulated(folder, clients, seed, **options):
    bank = simulate(folder / "bank", clients, 12, seed, **options)
    personas = pd.read_csv(bank.personas, dtype=str, index_col="client_id")["persona"]
    return score(folder, load_settings(bank.config), DECEMBER, compute_features, personas, seed)


def mixed(folder, clients, seed):
    bank = MixedBank(clients, seed, separation=1.2)
    personas = pd.Series(bank.personas, bank.ids)
    return score(
        folder, Settings(), DECEMBER, lambda run: write_features(run, bank.features), personas, seed
    )


def berka(folder, data, seed):
    settings = load_settings(data / "banksom.toml")
    return score(folder, settings, Month.parse("1994-02"), compute_features, None, seed)


def print_recipes(folder, clients, seeds, berka_data):
    uneven = {"overlap": 0.4, "shares": (0.4, 0.08, 0.25, 0.15, 0.12)}
    banks = {
        "Simulated": lambda seed: simulated(folder, clients, seed),
        "Simulated, uneven": lambda seed: simulated(folder, clients, seed, **uneven),
        "Random personas": lambda seed: mixed(folder, clients, seed),
    }
    if berka_data:
        banks["Berka"] = lambda seed: berka(folder, berka_data, seed)
    print("| Bank | Recipe | Between samples | Between horizons | Against personas | Smallest |")
    print("|---|---|--:|--:|--:|--:|")
    for name, run_bank in banks.items():
        results = [run_bank(seed) for seed in range(seeds)]
        for recipe in RECIPES:
            *indices, smallest = np.array([result[recipe] for result in results]).T
            cells = ["" if np.isnan(x[0]) else f"{x.mean():.2f} ({x.min():.2f})" for x in indices]
            print(f"| {name} | {recipe} | {' | '.join(cells)} | {smallest.min():.0%} |", flush=True)


def run_month(settings, workspace, month, refit=False):
    with new_run(settings, workspace, month, refit) as run:
        manifest = segment_run(run, *compute_features(run)).manifest
    if refit:  # only a trial, so the month is withdrawn
        workspace.published(month).unlink()
    return manifest


def print_months(folder, clients):
    """Thirteen months in which nothing changes, then a third of the clients turn digital."""
    shift = Shift(DECEMBER + 13, share=1 / 3)
    bank = simulate(folder / "bank", clients, 28, shift=shift)
    settings, workspace = load_settings(bank.config), fresh_workspace(folder)
    run_month(settings, workspace, DECEMBER)
    print("| Month | Kept | Kept after --refit | Features | Sizes | Distance | Agreement | Refit |")
    print("|---|--:|--:|--:|--:|--:|--:|---|")
    for month in (DECEMBER + 1).through(bank.months[-1]):
        after_refit = ""
        if month in (DECEMBER + 1, DECEMBER + 12):
            forced = run_month(settings, workspace, month, refit=True)
            after_refit = f"{forced.migration.kept_share:.1%}"
        manifest = run_month(settings, workspace, month)
        cells = [
            f"{month}{' (shift)' if month == shift.month else ''}",
            f"{manifest.migration.kept_share:.1%}",
            after_refit,
            *(f"{measure.value:.3g}" for measure in manifest.drift.measures),
            "yes" if manifest.model.refitted else "no",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20_000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--berka", type=Path, help="a folder with trans.asc and its banksom.toml")
    parser.add_argument("--months", action="store_true", help="month to month, in place of recipes")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        prefect_running(fresh_workspace(Path(folder, "server"))),
    ):
        if options.months:
            print_months(Path(folder), options.clients)
        else:
            print_recipes(Path(folder), options.clients, options.seeds, options.berka)


if __name__ == "__main__":
    main()
