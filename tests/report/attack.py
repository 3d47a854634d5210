"""A reader who knows how the page rounds, and solves for what it hides."""

import re

import numpy as np
from scipy.optimize import LinearConstraint, milp

WORDS = {"about ": "≈", "fewer than ": "<", "under ": "<", "over ": ">"}
FIGURE = r"((?i:about |fewer than |under |over |[≈<>])?\d[\d,.]*%?)"


class Attack:
    """The unknowns are numbers of clients. A group is a dict or list of the unknowns in it."""

    def __init__(self, truth, least):
        self.keys, self.truth, self.least = list(truth), np.array([*truth.values()]), least
        self.rows = []

    def vector(self, group):
        return np.array([key in group for key in self.keys], float)

    def learn(self, shown, group, of=None, slack=None):
        """That the group's count, or its share `of` another, reads `shown`. It must be true."""
        shown = shown.lower().lstrip("▲▼ ")
        for word, sign in WORDS.items():
            shown = shown.replace(word, sign)
        if shown in ("", "\N{EN DASH}"):
            return
        sign, digits = re.fullmatch(r"([≈<>]?)([\d,.]+)%?", shown).groups()
        value, own = float(digits.replace(",", "")), self.vector(group)
        half = 0.5 * 10.0 ** -len(digits.partition(".")[2])
        whole = None if of is None else self.vector(of) / 100
        if sign == "≈":
            half = slack or self.least / 2 if of is None else self._step(whole, slack)
        low, high = {"<": (0, value - 1e-4), ">": (value + 1e-4, 100)}.get(
            sign, (value - half, value + half)
        )
        if of is None:
            found = [(own, low, high)]
        else:
            found = [(own - low * whole, 0, np.inf), (own - high * whole, -np.inf, 0)]
        for weights, low, high in found:
            assert low - 1e-6 <= weights @ self.truth <= high + 1e-6, f"{shown} is untrue"
        self.rows += found

    def _step(self, whole, slack):
        a_client = 1 / (whole @ self.truth)
        steps = (0.1, 0.2, 0.5, 1, 2, 3, 5, 10, 20, 25, 50)
        return next(x for x in steps if x >= self.least * a_client) / 2 + (slack or 0) * a_client

    def small(self, groups):
        return [group for group in groups if 0 < self.vector(group) @ self.truth < self.least]

    def is_known(self, group):
        """Whether the true size is the only one that agrees with all that was learnt."""
        own, size = self.vector(group), self.vector(group) @ self.truth
        for other in ((own, 0, size - 1), (own, size + 1, np.inf)):
            weights, low, high = map(np.array, zip(*self.rows, other, strict=True))
            if milp(
                0 * own, constraints=LinearConstraint(weights, low, high), integrality=1
            ).success:
                return False
        return True
