"""Ids that need no tidying, as most banks' are.

Tidying and judging ids cell by cell takes half of the time in which a file is read. So a file whose
sample has plain ids is read without that, and read again if a later id proves otherwise.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from banksom.io.database import Database
from banksom.io.reading.table import Table
from banksom.ledger.mapping import ID_FIELDS, Fields

# All that sql/ledger/mapped.sql takes for a gap or a total is this short, and has no digit.
LONGEST_WORD = len("Total")


class NotPlainError(Exception):
    pass


def seem_plain(db: Database, table: Table, fields: Fields) -> bool:
    columns = [fields[field] for field in ID_FIELDS if field in fields]
    cells = [f"c{c}" if table.is_text(c) else table.text(c) for c in columns]
    sample = db.connection.view("sampled_cells").select(", ".join(cells)).to_arrow_table()
    return all(_are_plain(ids) for column in sample.columns for ids in column.chunks)


def require_plain_ids(rows: pa.RecordBatch) -> None:
    if not all(_are_plain(rows[field]) for field in ID_FIELDS if field in rows.column_names):
        raise NotPlainError


def _are_plain(ids: pa.StringArray) -> bool:
    from banksom.ledger.numbering import id_bytes  # numba is slow to import
    from banksom.ledger.plain_bytes import are_plain_bytes

    ends, characters = id_bytes(ids)
    if not are_plain_bytes(characters[ends[0] : ends[-1]]):
        return False
    is_short = np.diff(ends) <= LONGEST_WORD
    if not is_short.any():
        return True
    short = pc.unique(ids.filter(is_short)).drop_null()
    return not short.filter(pc.invert(pc.match_substring_regex(short, r"\d")))
