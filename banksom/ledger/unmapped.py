"""Columns that the settings do not name, and whose loss would give wrong numbers."""

import re

from banksom.errors import BanksomError
from banksom.io.database import Database
from banksom.io.reading.layout import column_key
from banksom.io.reading.table import Table
from banksom.ledger import words
from banksom.ledger.words import CREDIT_CODES, DEBIT_CODES, UNMISTAKABLE_CODES, words_of
from banksom.settings.source import Columns, Source


def status_columns(table: Table, source: Source) -> list[int]:
    return [column for column in _free(table, source) if words.is_status(table.header[column])]


def direction_column(db: Database, table: Table, source: Source) -> int | None:
    """A column whose sampled cells all say debit or credit."""
    columns = [
        column
        for column in _free(table, source)
        if table.is_text(column) and not words.NO_DIRECTION.search(words_of(table.header[column]))
    ]
    if source.has_sides or not columns:
        return None
    cells = ", ".join(f"code({table.text(column)})" for column in columns)
    db.connection.view("sampled_cells").select(f"[{cells}] as codes").create_view("sampled_codes")
    known = [*CREDIT_CODES, *DEBIT_CODES]
    ranked = []
    for number, seen in db.frame("ledger/direction_codes", known=known).to_numpy().tolist():
        column, codes = columns[number], set(seen)
        has_both = bool(codes & CREDIT_CODES and codes & DEBIT_CODES)
        is_named = bool(words.DIRECTION_COLUMN.fullmatch(words_of(table.header[column])))
        if has_both or is_named or codes & UNMISTAKABLE_CODES:
            ranked.append((has_both, is_named, -column))
    return -max(ranked)[2] if ranked else None


def refuse_half_a_pair(table: Table, source: Source, used: int) -> None:
    """`used` is the only column of money that the settings name."""
    free = [table.header[column] for column in _free(table, source)]
    for own, other in (("debit", "credit"), ("credit", "debit")):
        if re.fullmatch(words.COLUMN_NAMES[own][0], words_of(table.header[used])):
            for rank, name in words.named(free, other):
                if rank == 0:
                    raise BanksomError(
                        f"{table.name} has its {other}s in the column {name!r}, which the settings "
                        "leave out. Name both debit and credit under [source.columns], in place "
                        "of amount. If it holds something else, list it in source.unused_columns."
                    )


def _free(table: Table, source: Source) -> list[int]:
    taken = [
        *source.unused_columns,
        *(name for key, name in source.columns if name and key != "type"),
    ]
    keys = {*map(column_key, taken), *Columns.model_fields.keys() - {"type", "debit", "credit"}}
    free = (column for column, name in enumerate(table.header) if column_key(name) not in keys)
    return [column for column in free if column not in table.faults]
