"""How the segments and the advice on K hold from month to month, through the real flow.

python benchmarks/months.py [--clients N]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from banksom.cli.session import prefect_running
from banksom.settings import load_settings
from banksom.simulation import Shift, simulate
from banksom.simulation.bank import DEFAULT_START
from banksom.workspace import Workspace
from banksom.workspace.run import new_run

sys.path.append(str(Path(__file__).parents[1]))
from tests.modelling.family import stages_of_life
from tests.stages import segment_run
from tests.support import compute_features

DECEMBER = DEFAULT_START + 11


def new_workspace(folder):
    workspace = Workspace(folder)
    workspace.create()
    return workspace


def run_month(settings, workspace, month, refit=False):
    with new_run(settings, workspace, month, refit) as run:
        manifest = segment_run(run, *compute_features(run)).manifest
    if refit:  # only a trial, so the month is withdrawn
        workspace.published(month).unlink()
    return manifest


def print_months(settings, workspace, last, refits):
    first = run_month(settings, workspace, DECEMBER)
    print(f"{DECEMBER}: the evidence favours K = {first.k_choice.k}")
    print("| Month | K | Kept | After --refit | Features | Sizes | Distance | Agreement | Refit |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|---|")
    for month in (DECEMBER + 1).through(last):
        after_refit = ""
        if month in refits:
            forced = run_month(settings, workspace, month, refit=True)
            after_refit = f"{forced.migration.kept_share:.1%}"
        manifest = run_month(settings, workspace, month)
        cells = [
            *(str(month), str(manifest.k_choice.k), f"{manifest.migration.kept_share:.1%}"),
            after_refit,
            *(f"{measure.value:.3g}" for measure in manifest.drift.measures),
            "yes" if manifest.model.refitted else "no",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as name,
        prefect_running(new_workspace(Path(name, "server"))),
    ):
        folder, shift = Path(name), Shift(DECEMBER + 13, share=1 / 3)
        print(f"The demo's bank. In {shift.month} a third of the clients turn digital.")
        bank = simulate(folder / "demo", options.clients, 28, options.seed, shift=shift)
        refits = [DECEMBER + 1, DECEMBER + 6, DECEMBER + 12]
        print_months(
            load_settings(bank.config), new_workspace(folder / "a"), bank.months[-1], refits
        )

        print("Seven stages of life, with seasons and categories.")
        lives = stages_of_life(np.random.default_rng(options.seed), options.clients, young=0.2)
        settings = lives.write(folder / "lives", 18, categories=True)
        settings = settings.with_model(k=7)
        print_months(settings, new_workspace(folder / "b"), DECEMBER + 6, refits)


if __name__ == "__main__":
    main()
