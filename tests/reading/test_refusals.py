"""Files that cannot be read are refused by name, and no cell is quoted."""

import gzip
import zipfile

import openpyxl
import pandas as pd
import pytest

from banksom.errors import BanksomError
from banksom.io.reading import workbook_parts
from tests.ledger.bank import changed, load, make_rows, write_csv

ROWS = make_rows()


def test_a_missing_column_is_named_with_those_that_are_there(tmp_path):
    path = write_csv(tmp_path / "a.csv", changed(ROWS, amount=None, amt=lambda r: r["amount"]))
    with pytest.raises(BanksomError, match=r"a.csv has no column 'amount'.*amt.*columns.amount"):
        load(tmp_path, path)


def test_a_file_without_a_header_does_not_show_its_first_row(tmp_path):
    path = write_csv(tmp_path / "a.csv", ROWS)
    path.write_text(path.read_text().partition("\n")[2])
    with pytest.raises(BanksomError, match="does not look like a header") as caught:
        load(tmp_path, path)
    assert ROWS[0]["client_id"] not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"client_id,timestamp,amount\n", "no transactions"),
        (b"client_id,timestamp,amount\n1,soon,5\n", "line 2, column 'timestamp'"),
        (b"client_id,timestamp,amount,amount\n1,2025-01-01,5,6\n", "2 columns called 'amount'"),
        (b"client_id,timestamp,amount\n" + b"x" * 2**21, "line 2 is longer than the limit"),
        (gzip.compress(b"a" * 2**23), "longer than the limit"),
        (b"a," * 3000 + b"\n", "3,001 columns, and the limit is 2,000"),
    ],
    ids=["empty", "header", "no dates", "twice", "long line", "long packed line", "wide"],
)
def test_text_that_is_no_ledger(tmp_path, content, message):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(BanksomError, match=message):
        load(tmp_path, tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.parquet", "a.xlsx"])
def test_half_a_packed_file(tmp_path, name):
    path, frame = tmp_path / name, pd.DataFrame(ROWS)
    {".gz": frame.to_csv, ".parquet": frame.to_parquet, ".xlsx": frame.to_excel}[path.suffix](path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BanksomError, match=f"{name} is cut off"):
        load(tmp_path, path)


def test_a_workbook_with_a_far_cell_is_refused_before_it_fills_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "client_id", "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(BanksomError, match="too large"):
        load(tmp_path, tmp_path / "a.xlsx")


def test_a_workbook_that_unpacks_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook_parts, "MAX_UNPACKED_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2 * 10**6)
    with pytest.raises(BanksomError, match="1 MB unpacked"):
        load(tmp_path, tmp_path / "a.xlsx")
