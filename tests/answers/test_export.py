import csv

import openpyxl
import pandas as pd
import pytest

import banksom
from banksom.errors import BanksomError
from banksom.months import Month
from banksom.operations.output import deliver
from banksom.settings import Settings
from banksom.workspace import Workspace
from tests.answers.conftest import ODD_IDS


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [*csv.DictReader(file)]


@pytest.fixture
def export(command, two_months, tmp_path):
    def run(*options, out="list.csv"):
        return command("export", "--out", tmp_path / out, "--workspace", two_months, *options)

    return run


@pytest.mark.parametrize(
    ("options", "month", "wanted"),
    [
        ("", "2025-06", "client_id == client_id"),
        ("--segment 2 --segment 3 --as-of 2025-05", "2025-05", "segment in (2, 3)"),
        ("--from-segment 1", "2025-06", "previous_segment == 1"),
        ("--segment 2 --min-confidence 0.9", "2025-06", "segment == 2 and confidence >= 0.9"),
        ("--provisional", "2025-06", "provisional_segment > 0"),
    ],
)
def test_the_list_has_the_clients_asked_for(export, two_months, tmp_path, options, month, wanted):
    said = export(*options.split())
    expected = pd.read_parquet(two_months / "results" / month / "labels.parquet").query(wanted)
    rows = read(tmp_path / "list.csv")
    assert [row["client_id"].removeprefix("'") for row in rows] == [*expected["client_id"]] != []
    assert {row["month"] for row in rows} == {month}
    assert f"lists {len(rows)} client(s)" in said


def test_ids_stay_text_and_nothing_runs(export, tmp_path):
    assert "would change 3 id(s)" in export()
    rows = read(tmp_path / "list.csv")
    assert {row["client_id"] for row in rows} >= {"007", ODD_IDS[1], "'=1+1", "'@SUM(A1)", "Zoë"}
    assert "'=Savers" in {row["segment_name"] for row in rows}
    assert (tmp_path / "list.csv").read_bytes().startswith(b"\xef\xbb\xbf")

    for _ in range(2):  # its own list is replaced
        export(out="list.xlsx")
    header, *cells = openpyxl.load_workbook(tmp_path / "list.xlsx").active.iter_rows()
    assert [cell.value for cell in header] == [*rows[0]] and len(cells) == len(rows)
    assert {row[1].value for row in cells} >= {*ODD_IDS}
    assert {(row[1].data_type, row[1].number_format) for row in cells} == {("s", "@")}
    assert {cell.data_type for row in cells for cell in row} == {"s", "n"}
    assert [str(row[2].value or "") for row in cells] == [row["segment"] for row in rows]


def test_a_refusal_leaves_what_was_there(export, tmp_path, monkeypatch):
    export(out="list.xlsx")
    (tmp_path / "mine.csv").write_text("client_id,timestamp,amount\n")
    (tmp_path / "mine.xlsx").write_text("not a workbook")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr("banksom.io.spreadsheet.MOST_ROWS", 100)
    for options, out, message in [
        ("", "list.xlsx", "A sheet holds 100 rows"),
        ("", "mine.csv", "left untouched"),
        ("", "mine.xlsx", "left untouched"),
        ("", "list.xls", r"\.csv or \.xlsx"),
        ("--segment 9", "list.csv", "no segment 9"),
        ("--from-segment 9", "list.csv", "2025-05 has no segment 9"),
        ("--from-segment 1 --as-of 2025-05", "list.csv", "No month was published before"),
        ("--min-confidence 80", "list.csv", "from 0 to 1"),
        ("--as-of 2025-07", "list.csv", "not published"),
    ]:
        with pytest.raises(BanksomError, match=message):
            export(*options.split(), out=out)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_month_of_the_release_has_todays_columns(command, released, two_months, tmp_path):
    columns = [*banksom.open_results(two_months).labels]
    stored = banksom.open_results(released, "2025-05")
    assert [*stored.labels] == columns and stored.labels["provisional_segment"].isna().all()
    assert "Segment 1" in repr(stored)

    command("export", "--out", tmp_path / "list.csv", "--workspace", released, "--segment", 1)
    assert len(read(tmp_path / "list.csv")) == stored.manifest.segments[0].clients

    workspace = Workspace(released)
    with workspace.locked():
        settings = Settings.model_validate({"output": {"csv": tmp_path / "crm.csv"}})
        deliver(settings, workspace, Month.parse("2025-05"))
    assert [*read(tmp_path / "crm.csv")[0]] == ["month", *columns]
