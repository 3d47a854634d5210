"""Month names in the world's official languages, from Unicode's CLDR by way of Babel."""

import unicodedata
from collections.abc import Mapping
from functools import cache

from babel import Locale, localedata
from babel.core import get_global
from babel.languages import get_official_languages

ENGLISH = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# Windows and SAP write March so in German.
_NOT_IN_CLDR = {"de": {"mrz": 3, "maerz": 3}}
# Official only in a part of their countries, or with names of their own.
_ALSO_IN_USE = {"af", "ca", "de_AT"}

Months = dict[str, int]


def read_month_names(words: Mapping[str, int], zone: str | None) -> dict[str, Months]:
    """The months of some words, given with their counts, by each language that knows the most.

    More than one entry means that the languages disagree, as Polish and Croatian do on `lip`.
    The languages of the time zone's country then decide, if they can.
    """
    english = _months(words, "en")
    if len(english) == len(words):
        return {"en": english}
    local = _languages_of(get_global("zone_territories").get(zone or ""))
    readings = {language: english | _months(words, language) for language in _languages()}

    def merit(language: str) -> tuple[int, bool, int]:
        whole = [word for word in words if _fold(word) in _names(language)]
        return sum(map(words.__getitem__, readings[language])), language in local, len(whole)

    most = max(map(merit, readings))
    best = {frozenset(readings[name].items()): name for name in readings if merit(name) == most}
    return {language: readings[language] for language in best.values()}


def zone_of(language: str) -> str:
    """A time zone of the country where it is mostly spoken."""
    country = get_global("likely_subtags").get(language.partition("_")[0], "").rpartition("_")[2]
    return str(get_global("territory_zones").get(country, ["UTC"])[0])


def _months(words: Mapping[str, int], language: str) -> Months:
    """A word may also be the start of one month's name, as Sept is."""
    names, months = _names(language), {}
    for word in words:
        folded = _fold(word)
        starting = {month for name, month in names.items() if name.startswith(folded)}
        if folded in names or len(starting) == 1:
            months[word] = names.get(folded) or starting.pop()
    return months


@cache
def _names(language: str) -> Months:
    months = Locale.parse(language).months
    return _NOT_IN_CLDR.get(language, {}) | {
        _fold(name): month
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for month, name in months[context][width].items()
    }


@cache
def _languages() -> list[str]:
    territories = get_global("territory_languages")
    return sorted(_ALSO_IN_USE.union(*map(_languages_of, territories)))


def _languages_of(territory: str | None) -> set[str]:
    official = get_official_languages(territory or "", de_facto=True)
    return set(filter(localedata.exists, official))


def _fold(word: str) -> str:
    """Without case, accents or a full stop: exports often write AOUT for août."""
    letters = unicodedata.normalize("NFKD", word.casefold()).replace("\u0131", "i").rstrip(".")
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
