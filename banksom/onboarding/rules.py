"""A rule for each type that the words of a column's codes suggest."""

import re
from collections import Counter

from banksom.catalogue.channels import TYPES
from banksom.io.reading.layout import column_key
from banksom.ledger.words import (
    ABOUT_OTHERS,
    CODE_COLUMN,
    CREDIT_CODES,
    DEBIT_CODES,
    TYPE_WORDS,
    WEAK_WORDS,
    is_status,
    suggest_type,
    words_of,
)
from banksom.onboarding.columns import Columns
from banksom.onboarding.draft import RULES, Block, Setting

MAX_CODES = 150
FEW_CODES = 40
CODES_LISTED = 12
INTRO = f"The first rule that matches wins. The types: {' '.join(TYPES)} ignore"
_DIRECTIONS = CREDIT_CODES | DEBIT_CODES | {"deposit", "withdrawal", ""}


def code_columns(columns: Columns) -> list[str]:
    """The free columns that have few values and do not merely describe the client.

    A status or a direction may be the same in all of one file, and differ in the next.
    """
    text = columns.text
    most = min(MAX_CODES, max(len(text) / 5, 20))
    return [
        name
        for name in columns.free
        if (count := text[name].nunique(dropna=False)) <= most
        and (is_status(name) or columns.is_direction(name) or (count > 1 and columns.varies(name)))
    ]


def native_type_column(columns: Columns, codes: dict[str, Counter[str]]) -> str | None:
    """The column whose codes are all our own types already."""
    for name, counts in codes.items():
        known = {code.lower() for code in counts if code}
        if known <= set(TYPES) and (column_key(name) == "type" or len(known) > 3):
            return name
    return None


def guess_rules(columns: Columns, codes: dict[str, Counter[str]]) -> list[Block]:
    rules, undecided = [], []
    # A column that is seldom filled says more than one that always is.
    for name in sorted(
        _typed_columns(columns, codes), key=lambda n: (_filled(codes[n]), -len(codes[n]))
    ):
        for (kind, is_sure), listed in _by_type(codes[name]).items():
            note = f"{sum(codes[name][code] for code in listed):,} rows"
            if not kind:
                note += " count as other; move any of these codes to a rule with its type"
                when = Setting("when", {name: listed[:CODES_LISTED]})
                undecided.append([Setting("type", "", note, is_sure=False), when])
            elif kind != "other":
                rules.append(
                    [Setting("type", kind, note, is_sure), Setting("when", {name: listed})]
                )
    # What a card's rows say in free text is what was bought.
    rules += [] if columns.is_by_card else _free_text_rules(columns, codes)
    rules.sort(key=lambda rule: _precedence(rule[0].value))
    return [
        Block(RULES, rule, "" if number else INTRO) for number, rule in enumerate(rules + undecided)
    ]


def untyped_column(columns: Columns, codes: dict[str, Counter[str]]) -> str | None:
    """The bank's own kinds of payment, where many are none of ours, can serve as categories."""
    untyped = {
        name: sum(codes[name][code] for code in _by_type(codes[name]).get(("", False), ()))
        for name in _typed_columns(columns, codes)
        if CODE_COLUMN.search(words_of(name)) and 2 < len(codes[name]) <= FEW_CODES
    }
    names = [name for name in untyped if untyped[name] > codes[name].total() / 10]
    return max(names, key=untyped.__getitem__, default=None)


def _by_type(counts: Counter[str]) -> dict[tuple[str, bool], list[str]]:
    """The codes by their type and whether that is sure, the commonest first."""
    groups: dict[tuple[str, bool], list[str]] = {}
    for code, _ in counts.most_common():
        if code and code.lower() not in CREDIT_CODES | DEBIT_CODES:
            groups.setdefault(suggest_type(code), []).append(code)
    return groups


def _filled(counts: Counter[str]) -> int:
    return counts.total() - counts[""]


def _precedence(kind: str) -> int:
    """What a row is comes before the channel it went through, and a withdrawal is a broad word."""
    return 2 if kind in ("cw", "pos") else 1 if kind in ("ussd", "app", "inet", "branch") else 0


def _typed_columns(columns: Columns, codes: dict[str, Counter[str]]) -> list[str]:
    def is_telling(name: str) -> bool:
        counts = codes[name]
        recognised = [code for code in counts if len(code) > 2 and suggest_type(code)[1]]
        if ABOUT_OTHERS.search(words_of(name)) or columns.is_by_card:
            return len(recognised) > len(counts) / 2
        # One code in a long list, such as a branch library among cost centres, is chance.
        is_common = sum(counts[code] for code in recognised) > _filled(counts) / 10
        is_named = bool(CODE_COLUMN.search(words_of(name)))
        return is_common or (len(counts) <= FEW_CODES and (is_named or bool(recognised)))

    telling = [name for name in codes if is_telling(name)]
    # Beside a finer column, "withdrawal" against "credit" only means money out.
    finer = [name for name in telling if not {c.lower() for c in codes[name]} <= _DIRECTIONS]
    wordy = [
        name
        for name, counts in codes.items()
        if not (ABOUT_OTHERS.search(words_of(name)) or columns.is_by_card)
        and 2 < len(counts) <= FEW_CODES
        and all(any(map(str.isalpha, code)) for code in counts if code)
    ]
    return finer or telling or wordy[:1]


def _free_text_rules(columns: Columns, codes: dict[str, Counter[str]]) -> list[list[Setting]]:
    """Descriptions are too many to list, and may name people, so only known words are taken."""
    rules = []
    for name in columns.free:
        if name in codes or ABOUT_OTHERS.search(words_of(name)) or not columns.varies(name):
            continue
        cells = columns.text[name].fillna("").str.lower().tolist()
        found = []
        for kind, listed in TYPE_WORDS.items():
            words = [word for word in listed.split(", ") if word not in WEAK_WORDS]
            if not words:
                continue
            pattern = re.compile(rf"(?<![^\W_])({'|'.join(words)})(?![^\W_])")
            matches = [pattern.search(cell) for cell in cells]
            if seen := [match[0] for match in matches if match]:
                found.append((kind, sorted(set(seen)), len(seen) / len(columns.text)))
                cells = [cell for cell, match in zip(cells, matches, strict=True) if not match]
        if CODE_COLUMN.search(words_of(name)) or sum(share for _, _, share in found) > 0.1:
            for kind, words, share in (each for each in found if each[0] != "other"):
                note = f"about {share:.1%} of the rows, by words in free text"
                rules.append(
                    [Setting("type", kind, note, False), Setting("contains", {name: words})]
                )
    return rules
