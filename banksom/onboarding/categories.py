"""Which column says what the money was spent on, and which of its categories are sensitive."""

import re
from collections import Counter
from collections.abc import Iterable

from banksom.catalogue.categories import MERCHANT_GROUPS, category_key, category_words
from banksom.catalogue.channels import CHANNELS
from banksom.ledger.words import (
    ABOUT_OTHERS,
    MERCHANT_COLUMN,
    MONEY_COLUMN,
    SENSITIVE_WORDS,
    SPENDING_WORDS,
    first_word,
    named,
    suggest_type,
    words_of,
)
from banksom.onboarding.columns import NEARLY_ALL, Columns
from banksom.onboarding.draft import Setting

# More values than this are free text, which may name people.
MOST_VALUES = 300
TELLING_WORDS = 4
CHANNEL_TYPES = {code.lower() for code in CHANNELS}


def category_columns(columns: Columns) -> list[str]:
    """All that hold spending categories, the likeliest first."""
    counts = {
        name: Counter(columns.text[name].dropna())
        for name in columns.free
        if columns.text[name].nunique() > 1 and columns.varies(name)
    }
    by_name = [name for _, name in named([*counts], "category") if not _holds_types(counts[name])]
    # A column that is seldom filled is of little use, whatever it is called.
    by_name.sort(key=lambda name: counts[name].total() < len(columns.text) / 10)
    by_codes = [
        name
        for name in counts
        if not MONEY_COLUMN.search(words_of(name)) and has_merchant_codes(counts[name])
    ]
    shares = {name: _spending_share(name, counts[name]) for name in counts}
    by_words = sorted((name for name in shares if shares[name] > 0.2), key=lambda n: -shares[n])
    return list(dict.fromkeys([*by_name, *by_codes, *by_words]))


def has_merchant_codes(counts: Counter[str]) -> bool:
    """Other numbers of four digits are often valid codes too, but not mostly those of shops."""
    codes = {code: n for code, n in counts.items() if re.fullmatch(r"\d{3,4}(\.0*)?", code)}
    least = NEARLY_ALL * (counts.total() - counts[""] - counts["0"])
    if sum(codes.values()) <= least:
        return False
    groups = {code: category_words(code) for code in codes}
    known = sum(n for code, n in codes.items() if groups[code] in MERCHANT_GROUPS)
    shops = sum(n for code, n in codes.items() if code.startswith("5"))
    return known > least and shops > known / 4 and len({*groups.values()}) > 2


def sensitive(categories: Iterable[str]) -> dict[str, str]:
    """What each may reveal, by its key."""
    return {
        key: topic
        for key in sorted({category_key(category_words(each)) for each in categories})
        for topic, pattern in SENSITIVE_WORDS.items()
        if re.search(rf"\b({pattern})", key.replace("_", " "))
    }


def exclusions(counts: Counter[str]) -> list[Setting]:
    """Merchant codes may bring any of their groups next month."""
    found = sensitive([*counts, *(MERCHANT_GROUPS if has_merchant_codes(counts) else ())])
    if not found:
        return []
    topics = ", ".join(topic for topic in SENSITIVE_WORDS if topic in found.values())
    note = f"left out, as they may reveal {topics}; delete those that you may use"
    return [Setting("exclude", [f"*Cat_{key}*" for key in found], note, is_sure=False)]


def _holds_types(counts: Counter[str]) -> bool:
    """Some banks say category for card payment, direct debit and fee."""
    return len(_types(counts)) > 2 / 3 * len(counts)


def _types(counts: Counter[str]) -> list[str]:
    return [c for c in counts if suggest_type(c)[1] and not first_word(c, SPENDING_WORDS)]


def _spending_share(name: str, counts: Counter[str]) -> float:
    """Of the rows, those whose words are for things that one buys."""
    is_about_others = any(p.search(words_of(name)) for p in (ABOUT_OTHERS, MERCHANT_COLUMN))
    if is_about_others or len(counts) > min(MOST_VALUES, counts.total() / 2):
        return 0
    words = {code: word for code in counts if (word := first_word(code, SPENDING_WORDS))}
    paid_by = sum(counts[code] for code in _types(counts) if suggest_type(code)[0] in CHANNEL_TYPES)
    if len({*words.values()}) < TELLING_WORDS or paid_by > counts.total() / 4:
        return 0
    return sum(counts[code] for code in words) / counts.total()
