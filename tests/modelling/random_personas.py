"""Tables of personas for `RandomBank`: drawn at random, or seven stages of life."""

from dataclasses import dataclass

import numpy as np

CHANNELS = ("pos", "cw", "cnp", "app", "inet", "other", "air", "ussd", "elec", "branch")
CATEGORIES = (
    *("groceries", "eating out", "bars", "fuel", "transport", "clothing", "children", "health"),
    *("home", "travel", "streaming", "education", "luxury", "supplies", "pets", "gambling"),
    *("sport", "books"),
)
HOBBIES = 4
"""The last categories, which a client takes up whatever their persona."""

_CHANNEL_WEIGHTS = np.array([12, 4, 2.5, 3, 1.5, 1, 2, 1.5, 0.8, 0.3])
_CATEGORY_WEIGHTS = np.array([25, 8, 4, 6, 5, 5, 3, 3, 4, 2, 3, 1.5, 1, 1.5])


@dataclass
class Personas:
    """Each array has a row for each persona."""

    shares: np.ndarray
    income: np.ndarray
    payments: np.ndarray
    """A month, on no fixed day."""
    side_credits: np.ndarray
    orders: np.ndarray
    """Monthly debit orders."""
    cushion: np.ndarray
    """The balance kept, in months of income."""
    channels: np.ndarray
    categories: np.ndarray
    """Weights, in any unit."""


def random_personas(rng, shares, separation):
    """With a `separation` of 0 they are all alike."""
    k = len(shares)

    def around(typical, spread):
        # Centred and scaled, so that the separation does not rest on a few lucky draws.
        draws = rng.normal(size=(k, *np.shape(typical)))
        draws = (draws - draws.mean(axis=0)) / (draws.std(axis=0).mean() or 1)
        return typical * np.exp(separation * spread * draws)

    return Personas(
        shares=np.array(shares) / sum(shares),
        income=around(15_000, 0.4),
        payments=around(24, 0.25),
        side_credits=around(1.2, 0.6),
        orders=around(2.5, 0.45),
        cushion=around(0.5, 0.6),
        channels=around(_CHANNEL_WEIGHTS, 0.75),
        categories=around(_CATEGORY_WEIGHTS, 0.55),
    )


# fmt: off
_LIVES = np.array([
    # share income payments credits orders cushion  pos  cw  cnp  app inet other
    [32,    32_000,   34,    1.0,    5.0,    0.8,   58,  10,  14,   9,   6,   3],  # families
    [20,    26_000,   42,    0.8,    3.0,    0.5,   50,   3,  26,  17,   2,   2],  # young earners
    [16,    15_000,   17,    0.3,    3.5,    2.5,   48,  34,   2,   1,   6,   9],  # pensioners
    [12,     7_000,   25,    2.0,    0.7,    0.3,   52,   7,  20,  18,   1,   2],  # students
    [10,    13_000,   20,    1.0,    2.0,    0.1,   42,  40,   6,   7,   1,   4],  # stretched
    [ 6,    30_000,   33,    6.0,    3.0,    0.9,   44,  12,  13,   9,  17,   5],  # own business
    [ 4,   110_000,   40,    1.5,    6.0,    3.0,   52,   5,  21,   7,  11,   4],  # wealthy
])
_TASTES = np.array([
    # in the order of CATEGORIES
    [30,  5, 1, 11,  2, 7, 12,  4, 8,  2, 3, 3, 0.3, 0.5],
    [16, 17, 8,  3, 10, 8, 0.3, 2, 3,  6, 6, 1, 1,   0.5],
    [40,  4, 1,  6,  4, 4,  1, 16, 9,  2, 1, 0.2, 0.3, 0.3],
    [22, 12, 13, 1, 14, 7, 0.2, 1, 1,  2, 7, 7, 0.2, 0.3],
    [44,  6, 4,  5, 11, 5,  4,  3, 2, 0.3, 3, 0.5, 0.1, 0.5],
    [18,  9, 2, 16,  2, 3,  2,  2, 6,  4, 2, 1, 0.7, 15],
    [15, 16, 3,  6,  2, 9,  3,  4, 7, 13, 2, 3, 8,   1],
])
# fmt: on


def life_stages(rng):
    """Seven personas of 32% down to 4%, a little different in each bank."""

    tastes = np.sqrt(_TASTES * _TASTES.mean(axis=0))  # halfway to the bank's

    def varied(table):
        return table * rng.lognormal(0, 0.12, table.shape)

    return Personas(
        _LIVES[:, 0] / 100, *varied(_LIVES[:, 1:6]).T, varied(_LIVES[:, 6:]), varied(tastes)
    )
