"""The bank's clients and their balances, moved forward a day at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from banksom.catalogue.channels import TYPES
from banksom.simulation.habits import CASUAL, HABITS, Records, draw_habits
from banksom.simulation.kernel import CREDIT, MAX_DAILY_ROWS, ROW, categorise, simulate_day
from banksom.simulation.personas import PERSONAS, draw_traits
from banksom.simulation.spending import CATEGORIES, TICKET_FIT, TYPE_CATEGORIES, draw_tastes

# Clients are drawn a whole block at a time, so a larger bank begins with a smaller one's clients.
_BLOCK = 4096
_CASUAL_TYPES = np.array([CREDIT if name == "credits" else TYPES.index(name) for name in CASUAL])
_LAPSES = np.array([activity.lapse for activity in CASUAL.values()])


class Population:
    def __init__(
        self,
        clients: int,
        seed: int,
        overlap: float,
        shares: Sequence[float],
        categories: bool,
        cards_only: bool,
    ) -> None:
        self._seed, self._overlap = seed, overlap
        self._categories, self._cards_only = categories, cards_only
        # Nobody leaves their only means of payment alone for a month.
        self._lapses = _LAPSES * (not cards_only)
        self._key = np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
        self._clients = clients
        self._starts = range(0, clients, _BLOCK)
        drawn = len(self._starts) * _BLOCK
        limits = np.cumsum(shares)
        draws = np.random.default_rng([seed, 1]).random(drawn) * limits[-1]
        self._personas = np.searchsorted(limits, draws, side="right").astype(np.int8)
        self.habits = np.empty(clients, HABITS)
        self._tastes = np.empty((clients if categories else 0, len(CATEGORIES)), np.float32)
        self._draw_habits()
        self._rows = np.empty(_BLOCK * MAX_DAILY_ROWS, ROW)

        self._balances = np.zeros((clients, 2), np.int64)
        is_client = self.habits["joins"] < 0
        self._balances[:, 0] = is_client * (self.habits["cushion"] + 0.1 * self.habits["pay"])
        self._balances[:, 1] = is_client * self.habits["saving"]
        # An unwritten month, so that the first one opens with balances like any other's.
        for _ in self.live_month(-1, 30):
            pass

    @property
    def personas(self) -> list[str]:
        return [PERSONAS[code] for code in self._personas[: self._clients].tolist()]

    def convert(self, share: float, persona: str) -> None:
        """Give a random share of the clients the habits of one persona."""
        chosen = np.random.default_rng([self._seed, 2]).random(len(self._personas)) < share
        self._personas[chosen] = PERSONAS.index(persona)
        self._draw_habits()

    def live_month(self, month: int, days: int) -> Iterator[Records]:
        """Each day's rows, by client and then by time."""
        for day in range(days):
            # As plain bytes: NumPy copies records field by field, which is many times slower.
            raw = self._rows.view(f"V{ROW.itemsize}")
            blocks = []
            for start in self._starts:
                block = slice(start, start + _BLOCK)
                count = simulate_day(
                    self.habits[block],
                    self._balances[block],
                    _CASUAL_TYPES,
                    self._lapses,
                    start,
                    self._key,
                    month,
                    day,
                    days,
                    self._rows,
                )
                blocks.append(raw[:count].copy())
            rows = np.concatenate(blocks).view(ROW)
            if self._categories:
                categorise(rows, self._tastes, TYPE_CATEGORIES, TICKET_FIT, self._key, month, day)
            yield rows

    def _draw_habits(self) -> None:
        # In a bank of cards, the personas show mainly in what they buy.
        overlap = (1 + self._overlap) / 2 if self._cards_only else self._overlap
        for start in self._starts:
            block = slice(start, start + _BLOCK)
            personas = self._personas[block]
            rng = np.random.default_rng([self._seed, 3, start])
            habits = draw_habits(draw_traits(personas, overlap, rng), rng, self._cards_only)
            self.habits[block] = habits[: self._clients - start]
            if self._categories:
                tastes = draw_tastes(personas, self._overlap, rng)
                self._tastes[block] = tastes[: self._clients - start]
