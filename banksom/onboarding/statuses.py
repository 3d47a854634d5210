"""Rules that leave out the rows which a status column calls pending, reverted or declined."""

from collections import Counter

from banksom.catalogue.channels import EVENT_TYPES, TYPES
from banksom.ledger.words import (
    BOOKED_WORDS,
    STATUS_FLAG,
    UNBOOKED_WORDS,
    YES,
    first_word,
    is_status,
    words_of,
)
from banksom.onboarding.draft import RULES, Block, Setting
from banksom.settings.source import IGNORE

MOST_STATUSES = 10


def status_columns(codes: dict[str, Counter[str]]) -> list[str]:
    """By their names, or because their codes say booked and not booked, and nothing else."""

    def says_so(name: str) -> bool:
        unbooked, booked, unknown = _sorted_codes(name, codes[name])
        return bool(unbooked and booked and not unknown)

    return [name for name in codes if is_status(name) or says_so(name)]


def ignore_rules(name: str, counts: Counter[str], events_in: str | None) -> list[Block]:
    """`events_in` is a column of our own types in which a declined row may be an event."""
    unbooked, booked, unknown = _sorted_codes(name, counts)
    others = {events_in: ["", *(t for t in TYPES if t not in EVENT_TYPES)]} if events_in else {}

    def rule(listed: list[str], note: str, is_active: bool) -> Block:
        rows = sum(counts[code] for code in listed)
        lines = [
            Setting("type", IGNORE, f"{rows:,} rows, {note}", is_sure=False),
            Setting("when", {name: listed} | others),
        ]
        return Block(RULES, lines, is_active=is_active)

    rules = []
    if unbooked:
        note = "left out as never booked"
        if any(first_word(code, "reverted, reversed, storniert") for code in unbooked):
            note += "; but keep a reversed row if its reversal is a row too"
        rules.append(rule(unbooked, note, is_active=True))
    is_geographic = words_of(name) in ("state", "estado", "stato") and not booked
    if not booked:  # then the commonest code is taken to say so
        unknown = [code for code in unknown if counts[code] < max(counts.values())]
    if unknown and 1 < len(counts) <= MOST_STATUSES and not is_geographic:
        rules.append(rule(unknown, "switch this on for those never booked", is_active=False))
    return rules


def _sorted_codes(name: str, counts: Counter[str]) -> tuple[list[str], list[str], list[str]]:
    """Those that say not booked, those that say booked, and the rest."""
    if STATUS_FLAG.fullmatch(words_of(name)):
        return [code for code in counts if code.lower() in YES], [], []
    unbooked = [code for code in counts if first_word(code, UNBOOKED_WORDS)]
    rest = [code for code in counts if code and code not in unbooked]
    booked = [code for code in rest if first_word(code, BOOKED_WORDS)]
    return unbooked, booked, [code for code in rest if code not in booked]
