import numpy as np
import pandas as pd
import pytest

from banksom.errors import BanksomError
from banksom.io.reading import read_table
from banksom.settings.source import FileFormat


def read(tmp_path, text, *args, **options):
    (tmp_path / "t.csv").write_text(text)
    return read_table(tmp_path / "t.csv", *args, **options).frame


def test_columns_are_numbers_or_text_in_the_order_of_the_file(tmp_path):
    text = "Survey\n\nid;size;kind;code\n007;1.234,5;A11;3\n\n002;NA;NA;x\n1;(2);b;4\nTotal;9;;\n"
    expected = {
        "id": ["007", "002", "1"],
        "size": [1234.5, np.nan, -2],
        "kind": ["A11", "NA", "b"],
        "code": ["3", "x", "4"],
    }
    pd.testing.assert_frame_equal(read(tmp_path, text), pd.DataFrame(expected))


def test_three_decimals(tmp_path):
    assert read(tmp_path, "x,y\n1.234,2\n5.678,3\n")["x"].tolist() == [1.234, 5.678]
    assert read(tmp_path, "x;y\n1.234;2,5\n5.678;3\n")["x"].tolist() == [1234, 5678]
    with pytest.raises(BanksomError, match="decimal"):
        read(tmp_path, "x;y\n1.234;2\n5.678;3\n")
    assert read(tmp_path, "x;y\n1.234;2\n", FileFormat(decimal="."))["x"].tolist() == [1.234]


def test_one_column_and_an_unnamed_index(tmp_path):
    assert read(tmp_path, "x\n1.5\n2.5\n").to_dict("list") == {"x": [1.5, 2.5]}
    assert list(read(tmp_path, ",x,y\n0,1,2\n1,3,4\n")) == ["column_1", "x", "y"]


def test_an_underline_and_a_pandas_index_are_not_data(tmp_path):
    assert read(tmp_path, "x,y\n-,--\n1,NA\n")["x"].tolist() == [1]
    pd.DataFrame({"x": [1, 2, 3]}, index=[5, 3, 9]).to_parquet(tmp_path / "t.parquet")
    assert list(read_table(tmp_path / "t.parquet").frame) == ["x"]


def test_a_last_row_that_only_starts_like_a_total_is_data(tmp_path):
    assert len(read(tmp_path, "firm,x,y\nShell,1,2\nBP,3,4\nTotal Energies,5,6\n")) == 3


def test_faults_name_their_line(tmp_path):
    with pytest.raises(BanksomError, match="line 4 does not have the header's 2 columns"):
        read(tmp_path, "x,y\n1,2\n3,4\n5,6,7\n")
