import numpy as np
import pandas as pd
import pytest

from banksom.errors import BanksomError
from banksom.io.reading import read_table
from banksom.settings.source import FileFormat
from banksom.table.columns import read_columns
from banksom.table.options import Options
from tests.table.support import blobs, cluster, cluster_file

FIRMS = "name,a,b\nAcme,1,2\nBolt,2,1\nCore,1,1\nDent,9,8\nEcho,8,9\nFern,9,9\nGale,2,2\n"


def numbers(folder, cells, **options):
    pd.DataFrame({"n": [0.5, 7.25, 2.5], "x": cells}).to_csv(folder / "t.csv", index=False)
    return read_columns(folder / "t.csv", FileFormat(), Options("kmeans", **options)).numbers


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" -   ", " 513.00 ", " 0.00 "], [0, 513, 0]),
        ([" $-   ", " $1,200.50 ", " $(30.00)"], [0, 1200.5, -30]),
        (["- €", "1.200,50 €", "-3,00 €"], [0, 1200.5, -3]),
        (["\N{EN DASH}", "50,513", "(1,000)"], [0, 50513, -1000]),
        (["1.234,-", "-12,-", "3,50-"], [1234, -12, -3.5]),
        (["-", "0", "7"], [np.nan, 0, 7]),
        (["12.5%", "(3%)", "0"], [12.5, -3, 0]),
        (["R 1 200", "R 80", "-R 5"], [1200, 80, -5]),
        (["CHF 1'200.50", "CHF 3", "NA"], [1200.5, 3, np.nan]),
        (["Rs. 1,20,000", "Rs.500", "Rs. 2.50"], [120000, 500, 2.5]),
        (["$1.5k", "$2M", "$950"], [1500, 2e6, 950]),
    ],
)
def test_formatted_numbers_stay_numbers(tmp_path, cells, expected):
    np.testing.assert_array_equal(numbers(tmp_path, cells)["x"], expected)


@pytest.mark.parametrize("cells", [["R1", "R2", "R1"], ["3M", "6M", "1Y"], ["JAN 2025"] * 3])
def test_codes_stay_text(tmp_path, cells):
    (tmp_path / "t.csv").write_text("\n".join(["x", *cells]))
    table = read_table(tmp_path / "t.csv")
    assert (list(table.frame["x"]), table.doubts) == (cells, {})


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["34", "-", "51"], "t.csv, line 3, column 'x' has a dash.*--dash zero"),
        (["$1,200", "$900", "ask"], "line 4, column 'x' is not a number"),
        (["EUR 5", "JPY 900", "EUR 7"], "mixes currencies"),
        (["12%", "0.3", "40%"], "percentages and fractions"),
    ],
)
def test_a_doubtful_column_is_refused_only_if_it_is_used(tmp_path, cells, message):
    with pytest.raises(BanksomError, match=message):
        numbers(tmp_path, cells)
    assert list(numbers(tmp_path, cells, columns=["n"])) == ["n"]


def test_money_with_three_digits_after_a_point_needs_the_decimal_mark(tmp_path):
    with pytest.raises(BanksomError, match="--decimal"):
        numbers(tmp_path, ["€1.234", "€12", "€5.678"])


@pytest.mark.parametrize(("dash", "expected"), [("zero", 0), ("missing", np.nan)])
def test_the_user_can_say_what_a_dash_is(tmp_path, dash, expected):
    found = numbers(tmp_path, ["34", "-", "51"], dash=dash)["x"]
    np.testing.assert_array_equal(found, [34, expected, 51])


def test_a_row_of_accounting_dashes_is_a_row_of_zeros(tmp_path):
    (tmp_path / "t.csv").write_text(
        "a,b\n - , - \n 5 , 6 \n 1 , 2 \n---,---\nTotal,8\nEnd of report\n"
    )
    table = read_table(tmp_path / "t.csv")
    assert (table.frame.to_numpy().tolist(), table.not_data) == ([[0, 0], [5, 6], [1, 2]], 3)


@pytest.mark.parametrize(
    ("footer", "rows"),
    [
        ("Total Foods,,8", 8),
        ("Total Foods,,900\nCount Basie,,\nTotal,33,940", 9),
        ("Total,5,6", 8),
        ("Total,32,32", 7),
        ("Total,,5", 7),
        ("Total of all firms,,32", 7),
        (",,\nSource: the ledger,,\nEnd of report\n,,", 7),
    ],
)
def test_only_totals_and_notes_are_left_out(tmp_path, footer, rows):
    (tmp_path / "t.csv").write_text(f"{FIRMS}{footer}\n")
    assert len(read_table(tmp_path / "t.csv").frame) == rows


@pytest.mark.parametrize(
    ("name", "write", "empty"),
    [
        ("t.parquet", "to_parquet", [0, 3, 61]),
        ("t.csv", "to_csv", [0, 3]),
        ("t.xlsx", "to_excel", [0, 3]),
    ],
)
def test_an_empty_row_keeps_its_place_and_changes_no_other(tmp_path, name, write, empty):
    frame, truth = blobs(60)
    gapped = frame.set_axis(np.delete(np.arange(60 + len(empty)), empty))
    getattr(gapped.reindex(range(60 + len(empty))), write)(tmp_path / name, index=False)

    labels, summary = cluster_file(tmp_path / name, "pam")

    assert list(labels.row) == list(range(1, 61 + len(empty)))
    assert list(labels.index[labels.status == "empty"]) == empty
    assert list(labels.segment.dropna()) == list(truth + 1)
    medoids = gapped.index[np.array(cluster(frame, tmp_path, "pam")[1]["medoid_rows"]) - 1]
    assert summary["medoid_rows"] == list(medoids + 1)
