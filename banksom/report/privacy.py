"""Counts and shares of clients as a page may give them.

A group of fewer than `min_clients` is shown as a bound. The figures that add up with it are then
coarse, or subtraction would give it away. Among coarse figures, none looks the same as a few.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from banksom.profiles.small_shares import share_step
from banksom.records import SegmentSummary
from banksom.report.formats import DASH, count, percent

ABOUT = "\N{ALMOST EQUAL TO}"


class Figure(NamedTuple):
    text: str
    value: float = 0
    """What a bar or a shade may show. It says no more than the text."""

    @property
    def is_bound(self) -> bool:
        return self.text[0] in f"<>{DASH}"

    @property
    def words(self) -> str:
        """For a sentence."""
        fewer = "under " if "%" in self.text else "fewer than "
        return self.text.replace(ABOUT, "about ").replace("<", fewer).replace(">", "over ")


class Size(NamedTuple):
    clients: Figure
    share: Figure


@dataclass(frozen=True)
class Privacy:
    min_clients: int

    def any_small(self, counts: Iterable[float]) -> bool:
        return any(0 < round(clients) < self.min_clients for clients in counts)

    def count(self, clients: float, is_coarse: bool = False) -> Figure:
        if clients < self.min_clients and (clients or is_coarse):
            return Figure(f"<{self.min_clients}")
        if is_coarse:
            clients = self.min_clients * round(clients / self.min_clients)
        return Figure(ABOUT * is_coarse + count(clients), clients)

    def share(self, share: float, of: float, is_coarse: bool = False, decimals: int = 0) -> Figure:
        """`of` is the number of clients that it is a share of."""
        if not (is_coarse or self.any_small([share * of, (1 - share) * of])):
            return Figure(percent(share, decimals), share)
        step = share_step(of, self.min_clients, decimals)
        if step is None:
            return Figure(DASH)
        if 100 * share < step - 1e-9:
            return Figure(f"<{step:g}%")
        if 100 * share > 100 - step + 1e-9:
            return Figure(f">{100 - step:g}%", 1)
        if step == 10.0**-decimals:
            return Figure(percent(share, decimals), round(share, 2 + decimals))
        stepped = step * round(100 * share / step)
        return Figure(f"{ABOUT}{stepped:g}%", stepped / 100)

    def sizes(self, segments: Sequence[SegmentSummary]) -> dict[int, Size]:
        """The total stays exact, so the largest segment covers for the small ones."""
        clients = {each.segment: each.clients for each in segments}
        total, largest = sum(clients.values()), max(clients, key=clients.__getitem__)
        sizes = {
            number: Size(self.count(own), self.share(own / total, total, decimals=1))
            for number, own in clients.items()
        }
        hidden = sum(own for own in clients.values() if own < self.min_clients)
        if hidden and clients[largest] >= self.min_clients:
            # The same figure, however many of the next few clients are the small segments'.
            cover = clients[largest] + hidden % self.min_clients - self.min_clients / 2
            about = self.count(max(cover, self.min_clients), is_coarse=True)
            sizes[largest] = Size(about, self.share(about.value / total, total, True, decimals=1))
        return sizes


@dataclass(frozen=True)
class Moves:
    """The clients by their segments before and after. One small move makes them all coarse."""

    flows: dict[tuple[int, int], int]
    privacy: Privacy

    @property
    def is_coarse(self) -> bool:
        return self.privacy.any_small(self.flows.values())

    def count(self, clients: int) -> Figure:
        return self.privacy.count(clients, self.is_coarse)

    def between(self, before: int, after: int) -> Figure:
        return self.count(self.flows.get((before, after), 0))
