"""Money as whole ten-thousandths, the digits of a DECIMAL(18, 4), so that arrays keep it exact."""

import numpy as np
import pyarrow as pa

from banksom.arrays import Ints

MONEY = pa.decimal64(18, 4)
UNIT = 10_000
MOST_MONEY = 10**18
"""What a DECIMAL(18, 4) cannot hold."""
UNKNOWN = np.iinfo(np.int64).min


def digits(column: pa.Array | pa.ChunkedArray) -> Ints:
    column = column.cast(MONEY, safe=False)
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    whole = column.view(pa.int64())
    found: Ints = (whole.fill_null(UNKNOWN) if whole.null_count else whole).to_numpy()
    return found


def digits_of(amount: float) -> int:
    """Of an amount that is not negative, rounded as DuckDB rounds money."""
    return int(amount * UNIT + 0.5)


def money(whole: Ints) -> pa.Array:
    is_unknown = whole == UNKNOWN
    return pa.array(whole, mask=is_unknown if is_unknown.any() else None).view(MONEY)
