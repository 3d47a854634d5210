"""A rule for each code, with the type that its words suggest."""

import re
from collections import Counter

from banksom.catalogue.channels import CHANNELS, TYPES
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
INTRO = f"""\
A row takes the type of the first rule that matches it, and else "other". A rule with type = "" is
passed over until you fill it in. The types:
  channels: {" ".join(channel.lower() for channel in CHANNELS)}
  the rest: {" ".join(TYPES[len(CHANNELS) :])}
  to leave rows out: ignore"""
_DIRECTIONS = CREDIT_CODES | DEBIT_CODES | {"deposit", "withdrawal", ""}


def code_columns(columns: Columns) -> list[str]:
    """The free columns that have few values and do not merely describe the client.

    A status or a direction may be the same in all of one file, and differ in the next.
    """
    text = columns.text
    most = min(MAX_CODES, max(len(text) / 5, 20))
    return [
        name
        for name in text.columns.difference([*columns.names.values()], sort=False)
        if (count := text[name].nunique(dropna=False)) <= most
        and (
            is_status(name) or columns.is_direction(name) or (count > 1 and _varies(columns, name))
        )
    ]


def _varies(columns: Columns, name: str) -> bool:
    """Whether a column differs between the rows of one account, as far as the sample can tell."""
    owner = columns.names.get("account_id", columns.names["client_id"])
    owners = columns.text[owner].nunique(dropna=False)
    pairs = len(columns.text[[owner, name]].drop_duplicates())
    return pairs > owners or len(columns.text) < 2 * owners


def native_type_column(columns: Columns, codes: dict[str, Counter[str]]) -> str | None:
    """The column whose codes are all our own types already."""
    for name, counts in codes.items():
        known = {code.lower() for code in counts if code}
        if known <= set(TYPES) and (column_key(name) == "type" or len(known) > 3):
            return name
    return None


def guess_rules(columns: Columns, codes: dict[str, Counter[str]]) -> list[Block]:
    chosen = _typed_columns(codes)
    rules = []
    # A column that is seldom filled says more than one that always is.
    for name in sorted(chosen, key=lambda n: (codes[n].total() - codes[n][""], -len(codes[n]))):
        for code, count in codes[name].most_common():
            if code and code.lower() not in CREDIT_CODES | DEBIT_CODES:
                kind, is_sure = suggest_type(code)
                note = f"{count:,} rows" + ("" if kind else ", which type?")
                rules.append(
                    [Setting("type", kind, note, is_sure), Setting("when", {name: [code]})]
                )
    rules += _free_text_rules(columns, codes)
    rules.sort(key=lambda rule: _precedence(rule[0].value))
    return [Block(RULES, rule, "" if number else INTRO) for number, rule in enumerate(rules)]


def _precedence(kind: str) -> int:
    """What a row is comes before the channel it went through, and a withdrawal is a broad word."""
    if kind in ("cw", "pos", "other"):
        return 2 if kind != "other" else 3
    return 1 if kind in ("", "ussd", "app", "inet", "branch") else 0


def _typed_columns(codes: dict[str, Counter[str]]) -> list[str]:
    def is_telling(name: str) -> bool:
        recognised = [code for code in codes[name] if len(code) > 2 and suggest_type(code)[1]]
        if ABOUT_OTHERS.search(words_of(name)):
            return len(recognised) > len(codes[name]) / 2
        return bool(recognised or CODE_COLUMN.search(words_of(name)))

    telling = [name for name in codes if is_telling(name)]
    # Beside a finer column, "withdrawal" against "credit" only means money out.
    finer = [name for name in telling if not {c.lower() for c in codes[name]} <= _DIRECTIONS]
    wordy = [
        name
        for name, counts in codes.items()
        if not ABOUT_OTHERS.search(words_of(name))
        and 2 < len(counts) <= 40
        and all(any(map(str.isalpha, code)) for code in counts if code)
    ]
    return finer or telling or wordy


def _free_text_rules(columns: Columns, codes: dict[str, Counter[str]]) -> list[list[Setting]]:
    """Descriptions are too many to list, and may name people, so only known words are taken."""
    rules = []
    for name in columns.text.columns.difference([*columns.names.values(), *codes], sort=False):
        if ABOUT_OTHERS.search(words_of(name)) or not _varies(columns, name):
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
            for kind, words, share in found:
                note = f"about {share:.1%} of the rows, by words in free text"
                rules.append(
                    [Setting("type", kind, note, False), Setting("contains", {name: words})]
                )
    return rules
