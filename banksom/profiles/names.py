"""Names for the segments: true of each, and different from one another in meaning."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import pandas as pd

from banksom.catalogue import Catalogue, feature_name
from banksom.catalogue.channels import capital
from banksom.profiles.differences import WEAKEST, Difference, Profile, profiles_of
from banksom.profiles.phrases import (
    AVERAGE,
    UNDESCRIBED,
    Phrase,
    Rank,
    can_be_said,
    phrases_of,
    ranks_of,
    read_name,
)
from banksom.records import Names
from banksom.settings import Settings

NAMING_EFFECT = 0.3
"""More than it takes to keep a name, so that none comes and goes with the months."""
NO_LONGER_AVERAGE = 0.5
"""Cohen's medium effect."""
PLAIN_PLACES = 3
"""A reader can picture the third-highest segment, but hardly the fourth."""
PHRASES_TRIED = 4
SAME_STARTS_GIVEN, SAME_STARTS_KEPT = 2, 3

Name = Sequence[Phrase]


def name_segments(
    settings: Settings,
    table: pd.DataFrame,
    catalogue: Catalogue,
    numbers: Sequence[int],
    inherited: Mapping[int, str],
) -> Names:
    """Name these segments from their profiles. An `inherited` name stays while it is true."""
    wishes, profiles = (
        settings.report.names,
        profiles_of(table, catalogue, settings.report.min_clients),
    )
    present = {*map(feature_name, table["feature"])}
    # The user's name hangs on such a name, which no reader sees.
    measured = {number: name for number, name in inherited.items() if name in wishes}
    naming = _Naming(profiles, wishes, {name.casefold() for name in measured.values()})
    for number, name in inherited.items():
        if number in measured or re.fullmatch(UNDESCRIBED, name, re.IGNORECASE):
            continue
        if number in profiles:
            naming.keep(number, name)
        elif can_be_said(name, catalogue, present) and naming.is_free(number, name):
            measured[number] = name  # too few clients this month to judge it by
            naming.reserved.add(name.casefold())
    measured |= naming.complete([number for number in profiles if number not in measured])
    for number in numbers:
        measured.setdefault(
            number, f"{'Segment' if number in profiles else 'Small group'} {number}"
        )
    measured = dict(sorted(measured.items()))
    return Names(measured, _with_wishes(measured, wishes))


def _with_wishes(measured: dict[int, str], wishes: Mapping[str, str]) -> dict[int, str]:
    own = {
        n: wish for n, name in measured.items() if (wish := wishes.get(str(n), wishes.get(name)))
    }
    taken = {wish.casefold() for wish in own.values()}
    return {
        number: own.get(number)
        or (f"Unnamed segment {number}" if name.casefold() in taken else name)
        for number, name in measured.items()
    }


@dataclass
class _Naming:
    profiles: dict[int, Profile]
    wishes: Mapping[str, str]
    reserved: set[str]
    names: dict[int, Name] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.true = {number: phrases_of(each) for number, each in self.profiles.items()}

    def is_free(self, number: int, name: str) -> bool:
        is_replaced = str(number) in self.wishes or name in self.wishes
        users = () if is_replaced else map(str.casefold, self.wishes.values())
        return name.casefold() not in {*self.reserved, *users}

    def keep(self, number: int, text: str) -> None:
        true = self.true[number] + [rank.phrase for rank in ranks_of(number, self.profiles)]
        if self._is_average(number, NO_LONGER_AVERAGE):
            true.append(Phrase(AVERAGE, AVERAGE))
        name = read_name(text, true)
        if name and self._fits_in(number, name, SAME_STARTS_KEPT):
            self.names[number] = name

    def complete(self, numbers: list[int]) -> dict[int, str]:
        """Name those of these segments that have kept no name."""
        kept, barred = dict(self.names), set[tuple[int, str]]()
        while True:
            self.names = dict(kept)
            # Where two segments want the same name, it goes to the one that it fits better.
            for number in sorted({*numbers} - kept.keys(), key=lambda n: (-self._strongest(n), n)):
                for name in self._candidates(number, barred):
                    if self._fits_in(number, name, SAME_STARTS_GIVEN):
                        self.names[number] = name
                        break
            before = len(kept), len(barred)
            for number, meaning, leader in self._misleading():
                if leader in kept and self.true[leader] and self.true[leader][0].meaning == meaning:
                    del kept[leader]  # its name hides what now opens its card
                elif number not in kept:
                    barred.add((number, meaning))
            if (len(kept), len(barred)) == before:
                return {number: _text(name) for number, name in self.names.items()}

    def _strongest(self, number: int) -> float:
        return max((p.difference.strength for p in self.true[number] if p.difference), default=0)

    def _is_average(self, number: int, effect: float) -> bool:
        return all(abs(each.effect) < effect for each in self.profiles[number].differences)

    def _candidates(self, number: int, barred: set[tuple[int, str]]) -> Iterator[Name]:
        """The best first."""
        true = [phrase for phrase in self.true[number] if (number, phrase.meaning) not in barred]
        strong = _by_theme(true, NAMING_EFFECT, WEAKEST * self._strongest(number))
        ranks, average = ranks_of(number, self.profiles), (Phrase(AVERAGE, AVERAGE),)
        yield from (name for name in _plain(strong) if not self._suits_another_better(number, name))
        if self._is_average(number, NAMING_EFFECT):
            yield average
        # It differs from another segment only in degree.
        for rank in ranks:
            if rank.is_clear and rank.place <= PLAIN_PLACES:
                yield from _with_rank(strong, rank)
        yield from _plain(strong)
        yield from _plain(_by_theme(true))
        if self._is_average(number, NO_LONGER_AVERAGE):
            yield average
        for rank in ranks:
            yield from _with_rank(strong, rank)
        for size in (2, 3, 1):
            yield from combinations(_by_theme(true).values(), size)

    def _suits_another_better(self, number: int, name: Name) -> bool:
        def outdoes(theirs: list[Difference], own: Difference | None) -> bool:
            same = (each for each in theirs if own and each.trait == own.trait)
            return any(own and each.effect / own.effect > 1 for each in same)

        others = [each.differences for n, each in self.profiles.items() if n != number]
        return any(all(outdoes(theirs, p.difference) for p in name) for theirs in others)

    def _fits_in(self, number: int, name: Name, same_starts: int) -> bool:
        meaning = {phrase.meaning for phrase in name}
        for other in self.names.values():
            theirs = {phrase.meaning for phrase in other}
            if meaning <= theirs or meaning >= theirs:
                return False
        starts = sum(other[0].meaning == name[0].meaning for other in self.names.values())
        return starts < same_starts and self.is_free(number, _text(name))

    def _misleading(self) -> Iterator[tuple[int, str, int]]:
        """Each segment that is called after a channel or a category while the one that spends most
        on it is not. A campaign that goes by name would miss that one."""
        for number, name in self.names.items():
            for phrase in name:
                if phrase.difference and phrase.difference.is_habit:
                    share = phrase.difference.trait.spending or ""
                    effects = {n: p.rows[share]["effect_size"] for n, p in self.profiles.items()}
                    leader = max(effects, key=effects.__getitem__)
                    said = [each.meaning for each in self.names.get(leader, [phrase])]
                    if effects[leader] > effects[number] and phrase.meaning not in said:
                        yield number, phrase.meaning, leader


def _by_theme(phrases: list[Phrase], effect: float = 0, strength: float = 0) -> dict[str, Phrase]:
    """The first of each theme that has this effect and strength."""
    found: dict[str, Phrase] = {}
    for phrase in phrases:
        each, is_said = phrase.difference, phrase.meaning in [p.meaning for p in found.values()]
        if each and not is_said and each.strength >= strength and abs(each.effect) >= effect:
            found.setdefault(each.trait.theme, phrase)
    return found


def _plain(phrases: dict[str, Phrase]) -> list[Name]:
    """Each has the first phrase, which moves to the end if too many names start with it."""
    first, others = [*phrases.values()][:1], [*phrases.values()][1:PHRASES_TRIED]
    rests = [*combinations(others, 1), *combinations(others, 2)] or [()]
    return [name for rest in rests for name in ((*first, *rest), (*rest, *first)) if name]


def _with_rank(phrases: dict[str, Phrase], rank: Rank) -> Iterator[Name]:
    """The rank stands for the phrase of its theme, or else follows the strongest."""
    others = [phrase for theme, phrase in phrases.items() if theme != rank.theme][:1]
    if next(iter(phrases), None) != rank.theme:
        yield *others, rank.phrase
    yield rank.phrase, *others


def _text(name: Name) -> str:
    return capital(", ".join(phrase.words for phrase in name))
