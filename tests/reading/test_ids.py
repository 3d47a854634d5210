"""An id that was kept as a float is the same id, or is known to have lost digits."""

from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.ledger.bank import write_csv
from tests.reading.support import select

LOST = None


def ids(path):
    return select(path, lambda t: f"if(is_spoiled_id({t.id_text(0)}), null, {t.id_text(0)})")


def test_ids_in_text(tmp_path):
    expected = {
        "1001.0": "1001",
        " 1001.00 ": "1001",
        "1001,0": "1001",
        "0070.000000": "0070",
        "1.23456E+5": "123456",
        "1,23456E+05": "123456",
        "1.001000000000000000e+03": "1001",
        "1.234567E7": "12345670",
        "1e+05": "100000",
        "9007199254740991.0": "9007199254740991",
        "9007199254740992.0": LOST,
        "1.23E+5": LOST,
        "1E+11": LOST,
        "1.23457e+06": LOST,
        "1.2345678901234568e+17": LOST,
        "1.2345678901234568E17": LOST,
    }
    expected |= {same: same for same in ("1.000", "1.50", "12E3", "A1.0", "+27821234567", "1.2.0")}
    path = write_csv(tmp_path / "t.csv", [{"id": cell, "x": "y"} for cell in expected])
    assert ids(path) == list(expected.values())


@pytest.mark.parametrize(
    ("kind", "exact", "too_long"),
    [(pa.float32(), 2**24 - 1, 2**24 + 1), (pa.float64(), 2**53 - 1, 2**53 + 1)],
)
def test_floats_in_parquet(tmp_path, kind, exact, too_long):
    column = pa.array([1001.0, float(exact), float(too_long)], kind)
    pq.write_table(pa.table({"id": column}), tmp_path / "t.parquet")
    assert ids(tmp_path / "t.parquet") == ["1001", str(exact), LOST]


def test_decimals_in_parquet_lose_nothing(tmp_path):
    pq.write_table(pa.table({"id": [Decimal(f"{10**20 + 1}.00")]}), tmp_path / "t.parquet")
    assert ids(tmp_path / "t.parquet") == [str(10**20 + 1)]


def test_a_workbook_keeps_fifteen_digits(tmp_path):
    frame = pd.DataFrame({"id": [1001, 10**15 - 1, 4111111111111110]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    assert ids(tmp_path / "t.xlsx") == ["1001", "9" * 15, LOST]
