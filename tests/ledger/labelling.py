"""What a damaged month would do to the labels, if nothing stopped it."""

from dataclasses import dataclass

import pandas as pd

from banksom.catalogue import STANDARD, feature_name
from banksom.modelling.fitting import clean, train_model
from banksom.modelling.samples import Fit
from banksom.workspace.run import new_run
from tests.ledger.damage import damaged, random_damage
from tests.support import compute_features

HORIZON = 12


def features(bank):
    """Of the eligible clients, as of the bank's last month."""
    bank.workspace.create()
    with new_run(bank.settings, bank.workspace, max(bank.months)) as run:
        _, tables = compute_features(run)
        table = pd.read_parquet(tables.files[HORIZON])
    return table.set_index("client_id").rename(columns=feature_name)


def standing_model(bank, sample):
    fit = Fit(horizon=HORIZON, sample=1, k=5)
    training = clean(bank.settings, STANDARD, fit, sample)
    return train_model(bank.settings, max(bank.months), fit, training)


def labels(model, table):
    return pd.Series(model.assign(table)[0], table.index)


@dataclass(frozen=True)
class Trial:
    month: str
    damage: str
    scope: str
    size: float
    changed: float | None
    """The share of the bank's clients with another label or eligibility. None if it was stopped."""


def trials(bank, count, rng):
    """Damage one month at a time. Half of the trials hit the as-of month."""
    table = features(bank)
    model = standing_model(bank, table)
    sound = labels(model, table)
    months = sorted(bank.months)
    clients = bank.months[months[-1]]["client_id"].nunique()
    for _ in range(count):
        month = months[-1 if rng.random() < 0.5 else rng.integers(len(months))]
        damage = random_damage(rng)
        bank.deliver(month, damaged(bank.months[month], *damage, rng))
        changed = None
        if not bank.faults():
            before, after = sound.align(labels(model, features(bank)), fill_value=0)
            changed = (before != after).sum() / clients
        bank.deliver(month, bank.months[month])
        yield Trial(str(month), *damage, changed)
