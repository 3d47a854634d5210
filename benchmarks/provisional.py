"""How often a provisional segment is the one that a full year gives.

    python benchmarks/provisional.py [--berka FOLDER] [--seeds N]

Half of a bank's eligible clients lose their early rows. The model and the correction come from the
other half. In brackets is what the run itself says to expect.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from banksom.months import Month
from banksom.settings import load_settings
from banksom.settings.features import Eligibility
from banksom.simulation import simulate

sys.path.append(str(Path(__file__).parents[1]))
from tests.answers.hiding import Hidden
from tests.modelling import family

FIRST_SEED = 200
"""The ridge and the number of established clients were chosen with lower seeds in view."""
CLIENTS = 3000
LENGTHS = (3, 4, 6, 9)
RECIPES = ("mixture", "kmeans", "thesis")
DECEMBER = Month.parse("2025-12")


def demo(seed, folder):
    return load_settings(simulate(folder, CLIENTS, 12, seed).config), DECEMBER, 5


def random_bank(kind, seed, folder):
    bank = kind(np.random.default_rng(seed), CLIENTS, young=0)
    rule = {"eligibility": Eligibility(min_inflow=1, min_debits=1)}
    settings = bank.write(folder, categories=True).model_copy(update=rule)
    return settings, DECEMBER, len(set(bank.personas))


def berka(data, seed, folder):
    """Its accounts take months to make a first payment, so the rule asks only for a credit."""
    rule = {"eligibility": Eligibility(min_inflow=1, min_debits=0)}
    return load_settings(data / "banksom.toml").model_copy(update=rule), Month.parse("1994-02"), 5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--berka", type=Path, help="a folder with trans.asc and its banksom.toml")
    options = parser.parse_args()
    makers = {
        "Demo": demo,
        "Five overlapping": partial(random_bank, family.overlapping),
        "Stages of life": partial(random_bank, family.stages_of_life),
        "Three to ten": partial(random_bank, family.three_to_ten),
    } | ({"Berka": partial(berka, options.berka)} if options.berka else {})

    print(f"| Bank | Recipe | Clients | {' | '.join(f'{m} months' for m in LENGTHS)} |")
    print(f"|---|---|--:|{'--:|' * len(LENGTHS)}")
    for name, make in makers.items():
        shares, clients = {recipe: [] for recipe in RECIPES}, 0
        for seed in range(FIRST_SEED, FIRST_SEED + (1 if name == "Berka" else options.seeds)):
            with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
                settings, month, k = make(seed, Path(folder, "bank"))
                hidden = Hidden(settings, month, LENGTHS, Path(folder))
                clients += len(hidden.known)
                for recipe in RECIPES:
                    shares[recipe].append([*hidden.judge(hidden.fit(recipe, k)).values()])
        for recipe, found in shares.items():
            cells = (f"{right:.0%} ({stated:.0%})" for right, stated in np.mean(found, axis=0))
            print(f"| {name} | {recipe} | {clients:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
