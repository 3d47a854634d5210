"""The phrases of a name: which are true of a segment, and reading them back from a name."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from banksom.catalogue import Catalogue
from banksom.catalogue.channels import OTHER
from banksom.catalogue.traits import Trait
from banksom.profiles.differences import LEAST_RATIO, Difference, Profile, as_shown

AVERAGE = "near the bank's average"
UNDESCRIBED = r"(small group|segment) \d+"
RANK = r"(second-|third-|\d+(st|nd|rd|th)-)?(highest|lowest) "


@dataclass(frozen=True)
class Phrase:
    words: str
    meaning: str
    """The same for "cash-first" and "more cash"."""
    difference: Difference | None = None
    """The row of the card that bears it out."""


@dataclass(frozen=True)
class Rank:
    phrase: Phrase
    theme: str
    place: int
    is_clear: bool
    """Whether no other segment is so close that the two may soon change places."""


def phrases_of(profile: Profile) -> list[Phrase]:
    """All that is true of a segment, in the order of its card."""
    return [phrase for each in profile.differences for phrase in _phrases(profile, each)]


def _phrases(profile: Profile, difference: Difference) -> Iterator[Phrase]:
    trait, rows = difference.trait, profile.rows
    row, words = rows[trait.feature], trait.high if difference.is_higher else trait.low
    if not words or (trait.pivot and not (row["mean"] - trait.pivot) * difference.effect >= 0):
        return
    if difference.is_higher:
        if row["share_nonzero"] < 0.5 and not (
            trait.low and profile.catalogue[trait.feature].is_own
        ):
            return  # a name speaks of most of its clients
        if trait.first and _is_main_channel(profile, trait):
            yield Phrase(trait.first, words.casefold(), difference)
    elif trait.count and not (trait.count in rows and rows[trait.count]["effect_size"] < 0):
        return
    yield Phrase(words, words.casefold(), difference)


def _is_main_channel(profile: Profile, trait: Trait) -> bool:
    names = [f"{code}_Perc" for code in (*profile.catalogue.channels, OTHER.code)]
    rows = {name: profile.rows[name] for name in names if name in profile.rows}
    shares = {name: row["mean"] for name, row in rows.items() if row["mean"] > 0}
    excluded = 1 - sum(shares.values()) if len(rows) < len(names) else 0
    return bool(shares.get(trait.spending or "", 0) >= max([excluded, *shares.values()]))


def ranks_of(number: int, profiles: Mapping[int, Profile]) -> list[Rank]:
    """A segment's place by each median that every card gives, the nearest to an end first."""
    own, ranks = profiles[number], []
    traits = [t for t in own.catalogue.traits if t.noun and t.feature in own.rows]
    for trait in sorted(traits, key=lambda t: -abs(own.figure(t.feature, "effect_size"))):
        medians = {n: as_shown(p.figure(trait.feature, "median")) for n, p in profiles.items()}
        median = medians.pop(number)
        if not medians or median in medians.values():
            continue
        # From the end that it leans to, so that "third-lowest" is never above the bank.
        is_high = median >= as_shown(own.figure(trait.feature, "bank_median"))
        place = 1 + sum((other > median) == is_high for other in medians.values())
        words = f"{_ordinal(place)}{'highest' if is_high else 'lowest'} {trait.noun}"
        is_clear = all(max(x, median) >= LEAST_RATIO * min(x, median) for x in medians.values())
        ranks.append(Rank(Phrase(words, words), trait.theme, place, is_clear))
    return sorted(ranks, key=lambda rank: (not rank.is_clear, rank.place))


def _ordinal(place: int) -> str:
    endings = {} if place % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return {1: "", 2: "second-", 3: "third-"}.get(place, f"{place}{endings.get(place % 10, 'th')}-")


def read_name(name: str, phrases: Collection[Phrase]) -> list[Phrase] | None:
    """The name as a list of these phrases, if it is one. A bank's own words may hold commas."""
    rest = name.casefold()
    for phrase in phrases:
        words = phrase.words.casefold()
        if rest == words:
            return [phrase]
        if rest.startswith(f"{words}, ") and (more := read_name(rest[len(words) + 2 :], phrases)):
            return [phrase, *more]
    return None


def can_be_said(name: str, catalogue: Catalogue, present: Collection[str]) -> bool:
    """An earlier name may rest on a feature that is now excluded, or on words since replaced."""
    traits = [
        t for t in catalogue.traits if t.feature in present and (t.spending or t.feature) in present
    ]
    words = [AVERAGE, *(each for t in traits for each in (t.high, t.low, t.first) if each)]
    ranks = [RANK + t.noun for t in traits if t.noun]
    phrase = "|".join([*map(re.escape, words), *ranks, UNDESCRIBED])
    return bool(re.fullmatch(rf"({phrase})(, ({phrase}))*( \(\d+\))*", name, re.IGNORECASE))
