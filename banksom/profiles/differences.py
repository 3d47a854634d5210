"""What sets a segment apart, ranked by how large and how distinctive it is.

A segment's card and its name both come from this one ranking.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import ceil, log, nan
from typing import Any, Literal, NamedTuple

import pandas as pd

from banksom.catalogue import Catalogue, feature_name
from banksom.catalogue.traits import Trait
from banksom.profiles.features import MONTHLY, is_total
from banksom.profiles.statistics import Row, significant

NOTABLE_EFFECT = 0.2
"""Cohen's small effect: anything less is not worth a word."""
LEAST_GAP, LARGE_GAP = 0.005, 0.15
"""Between two shares. A gap under the large one weighs less, however rare it is in the bank."""
LARGE_GAP_IN_CLIENTS = 0.4
"""Between the shares of clients who did something even once."""
LEAST_RATIO, LARGE_RATIO = 1.1, 2
"""The same between two amounts."""
LEAST_DAYS = 2
OVERSTATED = 1.5
"""Medians are shown unless their ratio is this many times that of the means."""
WEAKEST = 0.25
"""What a segment pays by or for comes first, if it has this strength and this share of the top."""

Statistic = Literal["mean", "median", "share_nonzero"]


class Figure(NamedTuple):
    value: float
    bound: Literal["", "<", ">"] = ""


def share_of_clients(share: float, clients: int, min_clients: int) -> Figure:
    """A bound, in whole per cent, where the share or the rest would be of too few clients."""
    marked, few = round(share * clients), ceil(100 * min_clients / clients) / 100
    if 0 < marked < min_clients:
        return Figure(few, "<")
    return Figure(1 - few, ">") if 0 < clients - marked < min_clients else Figure(share)


@dataclass(frozen=True)
class Difference:
    trait: Trait
    statistic: Statistic
    own: Figure
    bank: Figure
    effect: float
    strength: float

    @property
    def is_higher(self) -> bool:
        return self.effect > 0

    @property
    def is_habit(self) -> bool:
        """Whether it is something that they pay by or for."""
        return self.is_higher and self.trait.spending is not None


@dataclass(frozen=True)
class Profile:
    """One segment's rows of profiles.csv, by feature."""

    rows: dict[str, Row]
    catalogue: Catalogue
    min_clients: int
    bank_clients: int

    @property
    def clients(self) -> int:
        return int(next(iter(self.rows.values()))["clients"])

    def figure(self, name: str, statistic: str) -> Any:
        """A total's is by the month. NaN if it is withheld."""
        is_monthly = statistic in MONTHLY and is_total(self.catalogue[name])
        return self.rows[name][MONTHLY[statistic] if is_monthly else statistic]

    @cached_property
    def differences(self) -> list[Difference]:
        """The strongest first, but for the leading habit, which opens the list."""
        traits = [trait for trait in self.catalogue.traits if trait.feature in self.rows]
        found = sorted(filter(None, map(self._difference, traits)), key=lambda d: -d.strength)
        least = WEAKEST * max([1, *(each.strength for each in found)])
        lead = next((each for each in found if each.is_habit and each.strength >= least), None)
        return sorted(found, key=lambda each: each is not lead)

    def _difference(self, trait: Trait) -> Difference | None:
        name, effect = trait.feature, self.figure(trait.feature, "effect_size")
        if not abs(effect) >= NOTABLE_EFFECT or self._is_contradicted(trait, effect):
            return None
        for statistic in self._statistics(name):
            own = self._shown(name, statistic, "", self.clients)
            bank = self._shown(name, statistic, "bank_", self.bank_clients)
            high, low = (own, bank) if effect > 0 else (bank, own)
            if not high.value > low.value or high.bound == "<" or low.bound == ">":
                continue
            measure = self._gap if self.is_share(name, statistic) else self._ratio
            if size := measure(name, high.value, low.value):
                strength = abs(effect) * size * _weight(trait, effect)
                return Difference(trait, statistic, own, bank, effect, strength)
        return None

    def is_share(self, name: str, statistic: Statistic) -> bool:
        return statistic == "share_nonzero" or self.catalogue[name].unit in ("share", "flag")

    def _shown(self, name: str, statistic: Statistic, whose: str, clients: int) -> Figure:
        with_any = share_of_clients(
            self.rows[name][f"{whose}share_nonzero"], clients, self.min_clients
        )
        if statistic == "share_nonzero" or self.catalogue[name].unit == "flag":
            return with_any
        if statistic == "mean" and with_any.bound == "<":
            # A mean share is at most the share of clients who have any. An amount has no bound.
            return with_any if self.is_share(name, statistic) else Figure(nan)
        return Figure(self.figure(name, whose + statistic))

    def _is_contradicted(self, trait: Trait, effect: float) -> bool:
        """Whether another figure for the same thing points the other way."""
        row, name = self.rows[trait.feature], trait.feature
        if trait.spending not in (None, name):
            spending = self.rows.get(trait.spending)
            if not (spending and spending["effect_size"] * effect > 0):
                return True
        gaps = [self.figure(name, x) - self.figure(name, f"bank_{x}") for x in ("mean", "median")]
        return any(gap * effect < 0 for gap in (*gaps, row["effect_size"]))

    def _statistics(self, name: str) -> list[Statistic]:
        """Those that would be fair to show, the best first."""
        feature = self.catalogue[name]
        if feature.unit in ("share", "flag"):
            return ["mean"]
        medians, means = (
            (self.figure(name, each), self.figure(name, f"bank_{each}"))
            for each in ("median", "mean")
        )
        if not all(medians):  # a median of 0 would read as if nobody did it
            return ["share_nonzero", "mean"] if is_total(feature) else ["mean"]
        # Where a bank is half small savers, its median is theirs, and any other looks huge.
        if min(*medians, *means) > 0 and _times(*medians) > OVERSTATED * _times(*means):
            return ["mean"]
        return ["median", "mean"]

    def _gap(self, name: str, high: float, low: float) -> float:
        """From 0, for shares that would read alike, to 1."""
        feature = self.catalogue[name]
        if round(100 * high) == round(100 * low) or high - low < LEAST_GAP:
            return 0
        if feature.category:
            return min(1, (high - low) / (LARGE_GAP * self._categorised))
        return min(1, (high - low) / (LARGE_GAP_IN_CLIENTS if is_total(feature) else LARGE_GAP))

    @cached_property
    def _categorised(self) -> float:
        """Often only purchases have a category, and one is large if it is a large part of them."""
        rows = [row for name, row in self.rows.items() if self.catalogue[name].category]
        shares = [row["bank_mean"] for row in rows if row["unit"] == "share"]
        return float(max(1 / 3, sum(share for share in shares if share > 0)))

    def _ratio(self, name: str, high: float, low: float) -> float:
        """From 0, for amounts that would read alike, to 1."""
        feature = self.catalogue[name]
        if feature.unit == "days" and high - low < LEAST_DAYS:
            return 0
        if low <= 0 or (feature.is_own and feature.unit == "number"):
            return float(as_shown(high) != as_shown(low))  # a ratio of scores means nothing
        return min(1, log(high / low, LARGE_RATIO)) if high / low >= LEAST_RATIO else 0


def _times(one: float, other: float) -> float:
    return max(one / other, other / one)


def _weight(trait: Trait, effect: float) -> float:
    """What clients do says more than what they do not, and their money more than their payments."""
    is_absence = effect < 0 and (trait.spending is not None or trait.low is None)
    return (0.4 if is_absence else 1) * (0.5 if trait.spending not in (None, trait.feature) else 1)


def as_shown(value: float) -> float:
    """Three digits at most, so that a median is not the figure of the client in the middle."""
    return significant(value, 3 if abs(value) >= 10 else 2)


def by_theme(differences: Iterable[Difference]) -> list[Difference]:
    """The first of each."""
    firsts: dict[str, Difference] = {}
    for each in differences:
        firsts.setdefault(each.trait.theme, each)
    return list(firsts.values())


def profiles_of(table: pd.DataFrame, catalogue: Catalogue, min_clients: int) -> dict[int, Profile]:
    """Of the segments that are large enough to be described."""
    table = table[table["source"] == "transactions"]
    sizes = table.groupby("segment")["clients"].first()
    rows: dict[int, dict[str, Any]] = {}
    for row in table.astype(object).to_dict("records"):  # text in Arrow is slow to take by the cell
        rows.setdefault(row["segment"], {})[feature_name(row["feature"])] = row
    return {
        number: Profile(rows[number], catalogue, min_clients, int(sizes.sum()))
        for number in sorted(rows)
        if sizes[number] >= min_clients
    }
