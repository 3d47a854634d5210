"""What clients buy: the spending categories, and each client's taste for them."""

import numpy as np
from numpy.typing import NDArray

from banksom.catalogue.channels import TYPES
from banksom.simulation.kernel import BY_TASTE, NO_CATEGORY
from banksom.simulation.personas import PERSONAS

# The first five numbers are the personas' leanings, in standard deviations within a persona. Then
# come the category's weight among purchases and its typical ticket, in whole units.
# fmt: off
_CATEGORIES = {
    #                  prepaid digital mixed trad.  cash  weight ticket
    "Groceries":        ( 0.3,  -0.4,  -0.2,   0.1,   1.1,  20,   300),
    "Eating out":       (-0.7,   1.6,   0.4,   0.0,  -0.8,   6,   250),
    "Takeaways":        ( 0.2,   0.4,   1.5,  -0.7,  -0.5,   6,   100),
    "Fuel":             (-0.8,   0.5,   0.2,   1.4,  -0.6,   7,   500),
    "Public transport": ( 1.7,  -0.5,   0.2,  -0.9,   0.5,   6,    50),
    "Phone":            ( 1.6,  -0.2,   0.5,   0.0,  -0.9,   5,    60),
    "Utilities":        ( 1.4,  -0.2,  -0.2,   0.4,  -0.5,   4,   300),
    "Clothing":         ( 0.0,   0.4,   1.4,  -0.3,   0.0,   5,   450),
    "Pharmacy":         (-0.2,  -0.3,  -0.4,   1.6,   0.4,   4,   200),
    "Insurance":        (-0.6,   0.3,   0.0,   1.5,  -0.2,   2,   600),
    "Home and garden":  (-0.3,   0.2,  -0.3,   0.9,   0.2,   3,   600),
    "Subscriptions":    (-0.4,   1.7,   0.4,  -0.1,  -0.7,   3,   120),
    "Travel":           (-0.5,   1.6,  -0.2,   0.3,  -0.4,   2,  1800),
    "Gambling":         ( 0.3,  -0.2,   1.9,  -0.4,  -0.2,   2,   120),
    "Education":        ( 0.3,  -0.1,  -0.2,   0.0,   1.7,   2,   800),
    "Charity":          ( 0.0,  -0.2,  -0.5,   0.4,   1.7,   2,   120),
    "Pets":             ( 0.0,   0.0,   0.0,   0.0,   0.0,   1,   300),
    "Sport":            ( 0.0,   0.0,   0.0,   0.0,   0.0,   1,   400),
    "Books":            ( 0.0,   0.0,   0.0,   0.0,   0.0,   1,   200),
    "Electronics":      ( 0.0,   0.0,   0.0,   0.0,   0.0,   1,  1200),
}
# fmt: on
_TABLE = np.array(list(_CATEGORIES.values()))
_LEANINGS, _WEIGHTS, _TICKETS = _TABLE[:, :5].T, _TABLE[:, 5], _TABLE[:, 6]
_IS_HOBBY = ~_LEANINGS.any(axis=0)
_HOBBY_CHANCE, _HOBBY_STRENGTH = 0.25, 3.0
_TASTE_SPREAD, _TICKET_SPREAD = 1.5, 1.5

CATEGORIES = tuple(_CATEGORIES)
LEADING_CATEGORIES = {
    persona: tuple(CATEGORIES[index] for index in np.argsort(-leanings) if leanings[index] > 0.8)
    for persona, leanings in zip(PERSONAS, _LEANINGS, strict=True)
}
"""What each persona buys far more often than the others do."""

_FIXED = {"air": "Phone", "elec": "Utilities", "do": "Insurance", "naedo": "Insurance"}
_BY_TYPE = {name: CATEGORIES.index(category) for name, category in _FIXED.items()}
_BY_TYPE |= dict.fromkeys(("pos", "cnp", "app", "inet", "ussd", "other"), BY_TASTE)
TYPE_CATEGORIES = np.array([_BY_TYPE.get(name, NO_CATEGORY) for name in TYPES])

_LOG_CENTS = (np.arange(64)[:, None] - 0.5) * np.log(2)
TICKET_FIT = np.exp(-0.5 * ((_LOG_CENTS - np.log(100 * _TICKETS)) / _TICKET_SPREAD) ** 2)
"""How well an amount suits each category, by the number of binary digits in its cents."""


def draw_tastes(
    personas: NDArray[np.int8], overlap: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Each client's weight for each category. A change of persona keeps their hobbies."""
    shape = (len(personas), len(CATEGORIES))
    hobbies = _IS_HOBBY & (rng.random(shape) < _HOBBY_CHANCE)
    personal = rng.standard_normal(shape) + _HOBBY_STRENGTH * hobbies
    leanings = (1 - overlap) * _LEANINGS[personas] + overlap * personal
    tastes: NDArray[np.float64] = _WEIGHTS * np.exp(_TASTE_SPREAD * leanings)
    return tastes
