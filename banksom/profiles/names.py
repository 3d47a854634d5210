"""Names for the segments, from what their clients were measured to do."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from banksom.arrays import Floats
from banksom.catalogue import Catalogue, Feature
from banksom.catalogue.traits import Trait
from banksom.profiles.groups import SegmentedFeatures, effect_sizes
from banksom.records import Names
from banksom.settings import Settings

NOTABLE_EFFECT = 0.2
"""Cohen's small effect: anything less is not worth a word."""
LEADING_EFFECT = 0.4
"""A channel that is used this much more than in the bank opens the name."""
AVERAGE = "near the bank's average"
SMALL_GROUP = "Small group"


@dataclass(frozen=True)
class Phrase:
    words: str
    topic: str
    strength: float
    can_lead: bool


def name_segments(
    settings: Settings,
    features: SegmentedFeatures,
    numbers: Sequence[int],
    inherited: Mapping[int, str],
) -> Names:
    """Name these segments. `inherited` holds the measured names of earlier months, which stay."""
    groups, phrases = features.groups, _measure_phrases(settings, features)
    described = [n for n in groups.sizes if groups.sizes[n] >= settings.report.min_clients]
    measured = {
        number: name
        for number, name in inherited.items()
        if not (number in described and name.startswith(SMALL_GROUP))
        and can_be_said(name, features.catalogue, features.present)
    }
    # Where two segments want the same name, it goes to the one that it fits better.
    for number in sorted(described, key=lambda n: -sum(p.strength for p in phrases[n][:2])):
        if number not in measured:
            measured[number] = _unused_name(number, phrases[number], list(measured.values()))
    for number in numbers:
        if number not in measured:
            measured[number] = _made_distinct(f"{SMALL_GROUP} {number}", number, measured.values())
    measured = dict(sorted(measured.items()))
    return Names(measured, _with_replacements(measured, settings.report.names))


def can_be_said(name: str, catalogue: Catalogue, present: Collection[str]) -> bool:
    """An earlier name may rest on a feature that is now excluded, or on words since replaced."""
    traits = [trait for trait in catalogue.traits if trait.feature in present]
    words = [AVERAGE, *(each for t in traits for each in (t.high, t.low, t.first) if each)]
    phrase = "|".join([*map(re.escape, words), rf"{SMALL_GROUP} \d+"])
    return bool(re.fullmatch(rf"({phrase})(, ({phrase}))*( \(\d+\))*", name, re.IGNORECASE))


def _measure_phrases(settings: Settings, features: SegmentedFeatures) -> dict[int, list[Phrase]]:
    """What can be said of each segment, the opening phrase first and then the strongest."""
    present, catalogue = features.present, features.catalogue
    shares = [
        f"{code}_Perc" for code in (*catalogue.channels, "Other") if f"{code}_Perc" in present
    ]
    traits = [trait for trait in catalogue.traits if trait.feature in present]
    names = list(dict.fromkeys([*shares, *(trait.feature for trait in traits)]))

    def measure(feature: Feature, parts: list[Floats]) -> tuple[Floats, list[float]]:
        return effect_sizes(parts, feature.unit), [float(part.mean()) for part in parts]

    found = dict(zip(names, features.map(measure, names, settings.resources), strict=True))
    phrases = {}
    for index, number in enumerate(features.groups.sizes):
        main_share = max(shares, key=lambda name: found[name][1][index], default=None)
        main_channel = catalogue[main_share].channel if main_share else None
        said = [
            _phrase(
                t, float(found[t.feature][0][index]), catalogue[t.feature].channel == main_channel
            )
            for t in traits
        ]
        phrases[number] = _in_telling_order([phrase for phrase in said if phrase])
    return phrases


def _phrase(trait: Trait, effect: float, is_main: bool) -> Phrase | None:
    high = trait.first if trait.first and is_main else trait.high
    words = high if effect > 0 else trait.low
    if words is None or abs(effect) < NOTABLE_EFFECT:
        return None
    # What clients do says more than what they do not do.
    strength = abs(effect) / 2 if trait.can_lead and effect < 0 else abs(effect)
    return Phrase(words, trait.topic, strength, trait.can_lead and effect >= LEADING_EFFECT)


def _in_telling_order(phrases: list[Phrase]) -> list[Phrase]:
    by_topic: dict[str, Phrase] = {}
    for phrase in sorted(phrases, key=lambda phrase: -phrase.strength):
        by_topic.setdefault(phrase.topic, phrase)
    ranked = list(by_topic.values())
    lead = next((phrase for phrase in ranked if phrase.can_lead), None)
    return sorted(ranked, key=lambda phrase: phrase is not lead)


def _unused_name(number: int, phrases: Sequence[Phrase], taken: Sequence[str]) -> str:
    """The same phrases in another order would be the same name to a reader."""
    words = [phrase.words for phrase in phrases[:5]] or [AVERAGE]
    used = [set(name.casefold().split(", ")) for name in taken]
    choices = [
        (words[0], *rest) for count in (1, 2) for rest in combinations(words[1:], count)
    ] or [(words[0],)]
    for choice in choices:
        if {word.casefold() for word in choice} not in used:
            return _as_name(choice)
    return _made_distinct(f"{_as_name(choices[0])} ({number})", number, taken)


def _as_name(words: Sequence[str]) -> str:
    text = ", ".join(words)
    return text[0].upper() + text[1:]


def _made_distinct(name: str, number: int, taken: Iterable[str]) -> str:
    used = {other.casefold() for other in taken}
    while name.casefold() in used:
        name = f"{name} ({number})"
    return name


def _with_replacements(measured: dict[int, str], wishes: Mapping[str, str]) -> dict[int, str]:
    shown = {}
    for number, name in measured.items():
        if wish := wishes.get(str(number)) or wishes.get(name):
            shown[number] = wish
    for number, name in measured.items():
        if number not in shown:
            shown[number] = _made_distinct(name, number, shown.values())
    return dict(sorted(shown.items()))
