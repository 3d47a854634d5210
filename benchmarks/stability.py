"""How true and how stable the segments are, beside what an analyst would write instead.

    python benchmarks/stability.py [--berka FOLDER] [--steps] [--seeds N] [--keep FOLDER]

Each bank is cut into halves that share no client. The figures are adjusted Rand indices, except
for the worst-found persona's Jaccard index. The worst seed is in brackets.
"""

import argparse
import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from banksom.modelling.k_evidence import best_k, weigh_k
from banksom.months import Month
from banksom.settings import load_settings
from banksom.simulation import simulate
from banksom.validity.agreement import agreement

sys.path.append(str(Path(__file__).parents[1]))
from benchmarks.recipes import CEILING, RIVALS, STEPS, default_trials
from tests.modelling import family

FIRST_SEED = 200
"""The recipes' constants were chosen with lower seeds in view."""
CLIENTS = 12_000
DECEMBER = Month.parse("2025-12")
FIGURES = ("Between halves", "3 against 12 months", "Personas", "Worst persona")


def random_bank(kind, seed, folder):
    """In every other bank, a fifth of the accounts are young."""
    bank = kind(np.random.default_rng(seed), CLIENTS, young=0.2 * (seed % 2))
    settings = bank.write(folder / "bank", categories=True)
    return family.features_of(settings, DECEMBER, folder / "work"), pd.Series(
        bank.personas, bank.ids
    )


def demo(seed, folder):
    bank = simulate(folder / "bank", CLIENTS * 8 // 7, 12, seed, categories=True)
    personas = pd.read_csv(bank.personas, dtype=str, index_col="client_id")["persona"]
    return family.features_of(load_settings(bank.config), DECEMBER, folder / "work"), personas


def berka(data, seed, folder):
    settings = load_settings(data / "banksom.toml")
    return family.features_of(settings, Month.parse("1994-02"), folder / "work"), None


def banks(makers, seeds, keep):
    """Each kind's name, seed, features and personas, without its categories and with them."""
    for name, make in makers.items():
        for seed in seeds:
            file = keep / f"{name}-{seed}.pickle"
            if not file.exists():
                with tempfile.TemporaryDirectory() as folder:
                    file.write_bytes(pickle.dumps(make(seed, Path(folder))))
            features, personas = pickle.loads(file.read_bytes())
            yield name, seed, features.without_categories(), personas
            if personas is not None:
                yield f"{name}, with categories", seed, features, personas


def worst_jaccard(truth, labels):
    shared = pd.crosstab(truth, labels).to_numpy()
    either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    return (shared / either).max(axis=1).min()


def score(method, features, personas, seed):
    """Each half's personas are judged by the other half's fit."""
    year = features.by_horizon[12]
    truth = None if personas is None else personas[year.index].to_numpy()
    k = 5 if truth is None else len(set(truth))
    first, second = np.array_split(np.random.default_rng(seed).permutation(len(year)), 2)

    def labels(half, horizon):
        table, known = features.by_horizon[horizon], None if truth is None else truth[half]
        return method(year.iloc[half], table.iloc[half], horizon, features.catalogue, k, known)(
            table
        )

    a, b, short = labels(first, 12), labels(second, 12), labels(second, 3)
    figures = [agreement(a, b).adjusted_rand, agreement(a, short).adjusted_rand]
    if truth is None:
        return [*figures, np.nan, np.nan]
    unseen = [(truth[second], a[second]), (truth[first], b[first])]
    found = np.mean([agreement(*each).adjusted_rand for each in unseen])
    return [*figures, found, np.mean([worst_jaccard(*each) for each in unseen])]


def print_table(rows, keys):
    print(f"| {' | '.join([*keys, *FIGURES])} |\n|{'---|' * len(keys)}{'--:|' * len(FIGURES)}")
    table = pd.DataFrame(rows, columns=["Bank", "Recipe", *FIGURES])
    for key, group in table.groupby(keys, sort=False):
        columns = (group[name].dropna() for name in FIGURES)
        cells = [f"{x.mean():.2f} ({x.min():.2f})" if len(x) else "" for x in columns]
        print(f"| {' | '.join([*key, *cells])} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--berka", type=Path, help="a folder with trans.asc and its banksom.toml")
    parser.add_argument("--steps", action="store_true", help="the mixture without each step")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the banks for the next time")
    options = parser.parse_args()
    makers = {
        "Five overlapping": partial(random_bank, family.overlapping),
        "Stages of life": partial(random_bank, family.stages_of_life),
        "Three to ten": partial(random_bank, family.three_to_ten),
        "Demo": demo,
    } | ({"Berka": partial(berka, options.berka)} if options.berka else {})

    rows, automatic = {}, {}
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        keep = options.keep or Path(folder)
        keep.mkdir(exist_ok=True)
        for name, seed, features, personas in banks(makers, seeds, keep):
            for recipe, method in (STEPS if options.steps else RIVALS).items():
                if personas is not None or recipe != CEILING:
                    figures = score(method, features, personas, seed)
                    rows.setdefault(name, []).append([name, recipe, *figures])
            if personas is not None and not options.steps:
                trials = default_trials(features.by_horizon[12], features.catalogue)
                automatic.setdefault(name, []).append(
                    (best_k(weigh_k(trials))[0], personas.nunique())
                )
    print_table(
        [row for each in rows.values() for row in each], ["Bank", "Recipe"][options.steps :]
    )
    for name, pairs in automatic.items():
        print(f"{name}: auto chose", ", ".join(f"{found} of {true}" for found, true in pairs))


if __name__ == "__main__":
    main()
