"""A simulated bank with a real one's irregularities, and the ways in which a month gets damaged."""

import numpy as np
import pandas as pd

from banksom.ledger import ingest
from banksom.ledger.findings import limits
from banksom.ledger.gate import measure_ledger
from banksom.months import Month
from banksom.settings import Settings
from banksom.simulation import simulate
from banksom.workspace import Workspace

CASUAL = ["pos", "cnp", "cw", "air", "elec", "app", "ussd", "inet", "branch"]
# The share of December's casual spending in each calendar month.
SEASONS = [0.6, 0.68, 0.78, 0.82, 0.76, 0.74, 0.8, 0.7, 0.76, 0.78, 0.88, 1]
HOLIDAYS = {(1, 1), (4, 18), (4, 19), (4, 20), (4, 21), (5, 1), (12, 25), (12, 26), (12, 31)}


def simulated_months(folder, clients, months, seed=0, **options):
    """Each month's rows, in the order in which their balances chain."""
    bank = simulate(folder, clients, months, seed, **options)
    money = {"amount": float, "balance": float}
    return {
        month: pd.read_parquet(file).astype({"type": "str", **money})
        for month, file in zip(bank.months, bank.transactions, strict=True)
    }


def lifelike(months, seed=0, weekends=True):
    """With seasons, holidays, a third who join and a fifth who leave, and true balances."""
    rng = np.random.default_rng(seed)
    ids = pd.Index(sorted({client for rows in months.values() for client in rows["client_id"]}))
    start, days = pd.Timestamp(min(months).first_day), 30.5 * len(months)

    def dates(share, otherwise):
        is_drawn, day = rng.random(len(ids)) < share, rng.uniform(0, days, len(ids))
        return start + pd.to_timedelta(np.where(is_drawn, day, otherwise), "D")

    joins, leaves = dates(1 / 3, 0), dates(1 / 5, 2 * days)
    first = months[min(months)].groupby("account_id").first()
    is_founder = joins[ids.get_indexer(first["client_id"])] == start
    balances = (first["balance"] - first["amount"])[is_founder]
    changed = {}
    for month, rows in months.items():
        client, at = ids.get_indexer(rows["client_id"]), rows["timestamp"]
        is_skipped = rows["type"].isin(CASUAL) & (rng.random(len(rows)) > SEASONS[month.index % 12])
        rows = rows[(at >= joins[client]) & (at < leaves[client]) & ~is_skipped]
        rows = _on_working_days(rows, month, weekends)
        moved = rows.groupby("account_id")["amount"]
        opening = rows["account_id"].map(balances).fillna(0)
        changed[month] = rows.assign(balance=(opening + moved.cumsum()).round(2))
        balances = balances.add(moved.sum(), fill_value=0)
    return changed


def _on_working_days(rows, month, weekends):
    """Rows of a closed day are booked on the next working day, or on the month's last."""
    calendar = pd.date_range(month.first_day, month.last_day)
    is_open = [(d.month, d.day) not in HOLIDAYS and (weekends or d.weekday() < 5) for d in calendar]
    working = calendar[np.array(is_open, bool)]
    position = working.searchsorted(rows["timestamp"].dt.normalize())
    return rows.assign(timestamp=working[np.minimum(position, len(working) - 1)])


def some_clients(rows, size, rng):
    ids = rows["client_id"].unique()
    return rows["client_id"].isin(rng.choice(np.array(ids), round(size * len(ids)), replace=False))


def some_rows(rows, size, rng):
    return pd.Series(rng.random(len(rows)) < size, rows.index)


def some_days(rows, size, rng):
    length = max(round(30 * size), 1)
    first = rng.integers(1, 32 - length)
    return rows["timestamp"].dt.day.between(first, first + length - 1)


def last_days(rows, size, rng):
    return rows["timestamp"].dt.day > rows["timestamp"].dt.day.max() - max(round(30 * size), 1)


def cards_of_some_clients(rows, size, rng):
    return some_clients(rows, size, rng) & (rows["type"] == "pos")


def some_cards(rows, size, rng):
    return some_rows(rows, size, rng) & (rows["type"] == "pos")


def _changing(**columns):
    def damage(rows, hit):
        new = {name: change(rows[name]) for name, change in columns.items() if name in rows}
        return rows.assign(**{name: rows[name].mask(hit, cells) for name, cells in new.items()})

    return damage


SCOPES = {
    scope.__name__.replace("_", " "): scope
    for scope in (some_clients, some_rows, some_days, last_days, cards_of_some_clients, some_cards)
}
DAMAGES = {
    "missing": lambda rows, hit: rows[~hit],
    "doubled": lambda rows, hit: pd.concat([rows, rows[hit]]),
    "without types": _changing(type=lambda _: None),
    "amounts in cents": _changing(amount=lambda amount: amount * 100),
    "all in cents": _changing(amount=lambda x: x * 100, balance=lambda x: x * 100),
    "unsigned": _changing(amount=abs),
    "flipped": _changing(amount=lambda amount: -amount),
    "balances in cents": _changing(balance=lambda balance: balance * 100),
    "balances 0": _changing(balance=lambda _: 0),
    "client ids in lower case": _changing(client_id=lambda ids: ids.str.lower()),
    "account ids without zeros": _changing(account_id=lambda ids: ids.str.lstrip("A0")),
}


def damaged(rows, damage, scope, size, rng):
    return DAMAGES[damage](rows, SCOPES[scope](rows, size, rng))


def random_damage(rng):
    """Sizes are log-uniform from 0.5% to all but a tenth, so that many lie near the limits."""
    size = float(np.exp(rng.uniform(np.log(0.005), np.log(0.9))))
    return str(rng.choice(list(DAMAGES))), str(rng.choice(list(SCOPES))), size


class Bank:
    """A file a month in a folder, with one workspace."""

    def __init__(self, folder, months, **sections):
        self.files, self.months = folder / "extracts", months
        self.files.mkdir(parents=True)
        self.workspace = Workspace(folder / "workspace")
        self.settings = Settings.model_validate({"source": {"files": [self.files]}, **sections})
        for month, rows in months.items():
            self.deliver(month, rows)

    def deliver(self, month, rows):
        rows.to_parquet(self.files / f"{month}.parquet", index=False)

    def faults(self, as_of=None):
        """The places of each measure that is past its limit."""
        return faults(self.settings, self.workspace, as_of or max(self.months))


def faults(settings, workspace, as_of: Month, ledger=None):
    ledger = ledger or ingest(settings, workspace)
    table = measure_ledger(settings, ledger, as_of, workspace.scratch)
    found = {name: table["place"][table[name] > most].tolist() for name, most in limits().items()}
    return {name: places for name, places in found.items() if places}
