"""Turns latent traits into each client's lasting habits, fitted to Enslin 2018, appendices D and F.

Money is in cents and rates are per month.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from banksom.arrays import Floats
from banksom.simulation.personas import Traits

Records = NDArray[Any]


class Activity(NamedTuple):
    """Something that happens on no fixed day."""

    never: float
    """Share of clients who never do it."""
    median: float
    """Rate among the others."""
    spread: float
    """Standard deviation of the rate's logarithm."""
    size: float
    """Typical amount, in whole units."""
    lapse: float
    """Chance that a user leaves it alone for a month."""


CASUAL = {
    "pos": Activity(0.025, 10.3, 0.82, 280, 0.05),
    "air": Activity(0.20, 8.0, 0.95, 30, 0.07),
    "cw": Activity(0.01, 5.5, 0.60, 1000, 0.03),
    "credits": Activity(0.02, 3.5, 0.65, 0, 0),
    "app": Activity(0.52, 6.8, 0.92, 900, 0.06),
    "ussd": Activity(0.50, 3.0, 1.10, 650, 0.33),
    "other": Activity(0.10, 0.7, 0.60, 1400, 0),
    "elec": Activity(0.57, 0.85, 1.05, 110, 0.05),
    "inet": Activity(0.73, 0.9, 1.10, 2000, 0.25),
    "cnp": Activity(0.945, 1.9, 1.10, 200, 0.2),
    "branch": Activity(0.60, 0.09, 0.80, 4000, 0),
}
FIXED_PRICE = ("air", "elec")
MAX_ORDERS = 16
MAX_STOPS = 6

HABITS = np.dtype(
    [
        ("rates", "f4", len(CASUAL)),  # cumulative, so that one draw picks the activity
        ("sizes", "f4", len(CASUAL)),  # cents, or for spending a share of the spare money
        ("pay", "f4"),
        ("missed_pay", "f4"),  # chance of a month without pay
        ("cushion", "f4"),  # the balance that the client tries to keep; below 0 in an overdraft
        ("overdraft", "f4"),
        ("order_size", "f4"),
        ("stop_size", "f4"),
        ("instalment", "f4"),
        ("saving", "f4"),  # moved to the second account each month, if there is one
        ("retries", "f4"),  # chance of trying a payment that the balance cannot cover
        ("disputes", "f4"),  # chance of disputing a debit order
        ("joins", "i4"),  # months after the bank's first
        ("leaves", "i4"),
        ("payday", "i1"),  # from 0
        ("pay_gap", "i1"),  # days, in a cycle of 28
        ("orders", "i1"),
        ("naedos", "i1"),  # how many of the orders are early ones
        ("late_orders", "i1"),  # how many fall due long after payday, and so may bounce
        ("stops", "i1"),
        ("pays_fees", "i1"),
        ("quality_banking", "i1"),
        ("age", "i1"),
    ],
    align=True,
)


def draw_habits(traits: Traits, rng: np.random.Generator, cards_only: bool) -> Records:
    """The draws do not depend on the traits, so a client who changes persona keeps their quirks."""
    habits = np.zeros(len(traits["income"]), HABITS)
    income = 100 * (2300 + 10200 * np.exp(0.86 * traits["income"]))
    side_income = _set_pay(habits, income, rng)
    if not cards_only:
        _set_commitments(habits, traits, rng)
    _set_casual(habits, traits, side_income, rng, cards_only)
    _set_reserves(habits, traits, income, rng)
    habits["saving"] *= not cards_only
    habits["pays_fees"] = not cards_only
    _set_membership(habits, rng)
    habits["quality_banking"] = ndtr(traits["quality"]) > 0.09
    habits["age"] = np.minimum(18 + 21 * np.exp(0.45 * traits["age"]), 90)
    return habits


def _among_users(trait: Floats, never: float, median: float, spread: float) -> Floats:
    """0 for the lowest `never` of clients, and log-normal over the others."""
    rank = (ndtr(trait) - never) / (1 - never)
    level = median * np.exp(spread * ndtri(np.clip(rank, 0.001, 0.999)))
    return np.where(rank > 0, level, 0.0)


def _set_pay(habits: Records, income: Floats, rng: np.random.Generator) -> Floats:
    """Returns the part of the income that comes as casual credits."""
    count = len(habits)
    habits["pay"] = income * (0.5 + 0.49 * rng.random(count) ** 0.4)
    habits["payday"] = rng.choice(
        [24, 27, 14, 0, 19, 26], count, p=[0.4, 0.15, 0.15, 0.1, 0.1, 0.1]
    )
    wage_earner = rng.random(count) < 0.9 / (1 + (income / 1_000_000) ** 2)
    habits["pay_gap"] = np.where(wage_earner, rng.choice([7, 14], count), 28)
    habits["missed_pay"] = np.where(rng.random(count) < 0.03, 0.25, 0)
    side_income: Floats = income - habits["pay"]
    return side_income


def _set_commitments(habits: Records, traits: Traits, rng: np.random.Generator) -> None:
    count, pay = len(habits), habits["pay"] * habits["pay_gap"] / 28
    orders = np.minimum(np.ceil(_among_users(traits["orders"], 0.17, 2.9, 0.75)), MAX_ORDERS)
    habits["orders"] = orders
    habits["naedos"] = np.minimum(orders, np.floor(orders * rng.random(count) * 0.9 + 0.5))
    late = np.ceil(_among_users(traits["strain"], 0.5, 0.8, 0.6))
    habits["late_orders"] = np.minimum(late, orders)
    size = 0.041 * habits["pay"] * rng.lognormal(0, 0.8, count)
    habits["order_size"] = np.minimum(size, 0.65 * pay / np.maximum(orders, 1))
    stops = np.minimum(np.ceil(_among_users(traits["stops"], 0.755, 0.9, 0.7)), MAX_STOPS)
    habits["stops"] = stops
    size = 0.035 * habits["pay"] * rng.lognormal(0, 0.8, count)
    habits["stop_size"] = np.minimum(size, 0.2 * pay / np.maximum(stops, 1))
    habits["instalment"] = (ndtr(traits["loan"]) > 0.85) * pay * rng.uniform(0.04, 0.15, count)
    habits["retries"] = np.minimum(_among_users(traits["strain"], 0.35, 0.018, 0.6), 1)
    habits["disputes"] = np.minimum(_among_users(traits["dispute"], 0.72, 0.15, 0.7), 0.6)


def _set_casual(
    habits: Records, traits: Traits, side_income: Floats, rng: np.random.Generator, cards_only: bool
) -> None:
    rates = np.column_stack([_among_users(traits[name], *CASUAL[name][:3]) for name in CASUAL])
    # Even the quietest clients get at their money somehow.
    cash, card, credits = (list(CASUAL).index(name) for name in ("cw", "pos", "credits"))
    shortfall = np.maximum(12.5 - rates.sum(axis=1) + rates[:, credits] - habits["orders"], 0)
    rates[:, [cash, card]] += shortfall[:, None] / 2
    if cards_only:
        rates[:, card] = rates.sum(axis=1) - rates[:, credits]
        rates *= [name in ("pos", "credits") for name in CASUAL]
    sizes = np.array([100.0 * activity.size for activity in CASUAL.values()])
    sizes = sizes * rng.lognormal(0, 0.45, rates.shape)
    sizes[:, cash] *= np.exp(0.4 * traits["cash_size"])

    # Spending takes a steady share of the spare money each day, so balances decay after payday.
    spending = [name not in (*FIXED_PRICE, "credits") for name in CASUAL]
    daily_share = 0.21 * np.exp(-0.25 * traits["thrift"])
    daily_weight = (rates * sizes)[:, spending].sum(axis=1) / 30
    sizes[:, spending] *= (daily_share / np.maximum(daily_weight, 1))[:, None]
    sizes[:, credits] = side_income / np.maximum(rates[:, credits], 1)
    habits["rates"] = rates.cumsum(axis=1)
    habits["sizes"] = sizes


def _set_reserves(
    habits: Records, traits: Traits, income: Floats, rng: np.random.Generator
) -> None:
    count = len(habits)
    overdraws = rng.random(count) < 0.12 * ndtr(traits["strain"])
    habits["overdraft"] = overdraws * np.round(0.25 * income, -4)
    cushion = 3000 + _among_users(traits["thrift"], 0.78, 0.04, 1.7) * income
    habits["cushion"] = np.where(overdraws, -0.5 * habits["overdraft"], cushion)
    saves = rng.random(count) < 0.3 * ndtr(traits["thrift"])
    habits["saving"] = saves * habits["pay"] * rng.uniform(0.02, 0.1, count)


def _set_membership(habits: Records, rng: np.random.Generator) -> None:
    count = len(habits)
    habits["joins"] = np.where(rng.random(count) < 0.02, rng.integers(1, 12, count), -1)
    habits["leaves"] = np.maximum(habits["joins"], 0) + rng.geometric(0.0015, count)
