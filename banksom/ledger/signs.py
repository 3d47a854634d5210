"""How the source signs its debits and credits. All its rows decide, and no file by itself."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from banksom.errors import BanksomError
from banksom.months import Month
from banksom.settings.source import Source, UsualSign

Notations = Counter[str]
"""Rows by how their amount is written, such as `debit negative`: see sql/ledger/mapped.sql."""

# Fewer rows than this show no convention.
TELLING_ROWS = 5
# Of a month's debits or credits, the most that can be reversals, and that a file can bring which
# has no others and is no list of corrections.
MOST_REVERSALS = 1 / 3
MOST_FROM_ODD_FILES = 0.05
_OPPOSITE = {"debit": "credit", "credit": "debit", "positive": "negative", "negative": "positive"}


@dataclass(frozen=True)
class Signs:
    """The usual sign of each side's amounts. One with the other sign is a reversal."""

    debit: UsualSign = "positive"
    credit: UsualSign = "positive"


class FileNotations(NamedTuple):
    name: str
    by_month: Mapping[int, Notations]
    unmapped_direction: str | None


def usual_signs(source: Source, rows: Notations) -> Signs:
    def usual(side: str) -> UsualSign:
        return "negative" if rows[f"{side} negative"] > rows[f"{side} positive"] else "positive"

    if not source.has_sides:
        return Signs()
    return Signs(source.debit_sign or usual("debit"), source.credit_sign or usual("credit"))


def source_signs(source: Source, files: Sequence[FileNotations]) -> Signs:
    """Raises where the files have no one convention, or the settings would flip a mark."""
    signs = usual_signs(source, _total(files))
    if source.has_sides:
        faults = [
            fault
            for side in ("debit", "credit")
            if getattr(source, f"{side}_sign") is None
            for fault in _mixed_conventions(files, signs, side)
        ]
    else:
        faults = [*_lost_marks(source, files)]
    if faults:
        raise BanksomError(faults[0])
    return signs


def _total(files: Sequence[FileNotations]) -> Notations:
    return sum((rows for file in files for rows in file.by_month.values()), Counter())


def _mixed_conventions(files: Sequence[FileNotations], signs: Signs, side: str) -> Iterator[str]:
    sign, other_side = getattr(signs, side), _OPPOSITE[side]
    usual, odd = f"{side} {sign}", f"{side} {_OPPOSITE[sign]}"
    ordinary = f"{other_side} {getattr(signs, other_side)}"
    months = sorted({month for file in files for month in file.by_month})
    total = _total(files)
    for month in months:
        parts = {file.name: file.by_month[month] for file in files if month in file.by_month}
        rows = sum(parts.values(), Counter[str]())
        size = max(rows[usual] + rows[odd], (total[usual] + total[odd]) / len(months))
        from_odd_files = sum(
            own[odd] for own in parts.values() if own[odd] > 9 * own[usual] and own[ordinary]
        )
        if any(
            count >= TELLING_ROWS and count > share * size
            for count, share in ((rows[odd], MOST_REVERSALS), (from_odd_files, MOST_FROM_ODD_FILES))
        ):
            name = max((own[odd], name) for name, own in parts.items())[1]
            yield (
                f"{name} has {parts[name][odd]:,} {_OPPOSITE[sign]} {side}s in {Month(month)}, "
                f"while most {side}s are {sign}. That is too many to take for reversals. Have all "
                f'the rows delivered with one convention, or set source.{side}_sign: "either" if '
                f'the sign means nothing, "{sign}" if these are reversals.'
            )


def _lost_marks(source: Source, files: Sequence[FileNotations]) -> Iterator[str]:
    """With signed amounts, what else the files say about direction must agree with the signs."""
    rows = _total(files)
    side = "debit" if source.positive == "inflow" else "credit"
    flipped = f"{side} positive"

    def is_unsigned(own: Notations) -> bool:
        is_positive = (own[f"{s} positive"] > own[f"{s} negative"] for s in ("debit", "credit"))
        return all(is_positive) and own[flipped] >= TELLING_ROWS

    suspects = [file for file in files if is_unsigned(_total([file]))]
    if suspects or rows[flipped] > rows[f"{side} negative"]:
        file = max(suspects or files, key=lambda file: _total([file])[flipped])
        yield (
            f"{file.name}, column {file.unmapped_direction!r} marks rows as {side}s which these "
            f"settings would read as {_OPPOSITE[side]}s. Name it in [source.direction], as "
            "`banksom init` does. If it is no direction, list it in source.unused_columns."
        )
    has_debit_marks = rows["Dr"] or rows["debit positive"] or rows["debit negative"]
    is_bare_positive = source.positive == "inflow" and rows["positive"] > rows["negative"]
    if is_bare_positive and not has_debit_marks:
        for file in files:
            if {"Cr", "credit positive"} & {*_total([file])}:
                yield (
                    f"{file.name} marks only its credits, and the amounts without a mark would be "
                    'read as credits too. Set source.positive = "outflow" if the mark stands in '
                    "the amount's cell, and [source.direction] if it has a column."
                )
