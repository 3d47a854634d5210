"""Every cell of every sheet is used, or excluded and counted."""

import zipfile
from datetime import datetime, timedelta

import openpyxl
import pytest
import xlwt
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from banksom.errors import BanksomError
from banksom.io.reading import read_table
from tests.ledger.bank import as_tuples, changed, load, make_rows, write_csv
from tests.reading.support import read_whole

ROWS = make_rows()
CLEAN = as_tuples(ROWS)


def grid(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def write_xlsx(folder, rows, epoch=None, **sheets):
    book = openpyxl.Workbook()
    book.epoch = epoch or book.epoch
    book.remove(book.active)
    for title, cells in {"Data": rows, **sheets}.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
        for row in cells:
            sheet.append(row)
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def write_xls(folder, rows, epoch=None):
    book = xlwt.Workbook()
    book.dates_1904 = bool(epoch)
    sheet = book.add_sheet("Data")
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            if str(cell).startswith("#"):
                sheet.row(number).set_cell_error(column, cell.replace("#N/A", "#N/A!"))
            elif str(cell).startswith("="):
                sheet.write(number, column, xlwt.Formula(cell[1:]))
            else:
                sheet.write(number, column, str(cell) if isinstance(cell, datetime) else cell)
    book.save(folder / "t.xls")
    return folder / "t.xls"


def write_ods(folder, rows):
    """With error cells as LibreOffice saves them."""

    def cell(value):
        error = 'table:formula="of:=1/0" office:string-value="" calcext:value-type="error"'
        kind = f'office:value-type="string" {error * str(value).startswith("#")}'
        return f"<table:table-cell {kind}><text:p>{value}</text:p></table:table-cell>"

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:{name}"' for name in ("office", "table", "text", "calcext")
    )
    with zipfile.ZipFile(folder / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return folder / "t.ods"


def write_text(folder, rows):
    return write_csv(folder / "t.csv", [dict(zip(rows[0], row, strict=True)) for row in rows[1:]])


def rewrite_sheet(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts["xl/worksheets/sheet1.xml"]
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data.replace(old, new))


@pytest.mark.parametrize("write", [write_xlsx, write_xls, write_ods, write_text])
def test_error_cells_are_unreadable_rows(tmp_path, write):
    rows = changed(
        ROWS,
        amount=None,
        debit=lambda row: max(-row["amount"], 0),
        credit=lambda row: max(row["amount"], 0),
        account_id=lambda row: "a" + row["client_id"],
        note=lambda _: "#NAME?",
    )
    errors = [
        {"debit": "#VALUE!", "credit": 0},
        {"debit": "#N/A", "credit": 0},
        {"client_id": "#REF!"},
        {"account_id": "#N/A"},
        {"balance": "#DIV/0!"},
        dict.fromkeys(rows[0], "#REF!"),
    ]
    rows[-6:] = [row | error for row, error in zip(rows[-6:], errors, strict=True)]
    found = read_whole(
        tmp_path, write(tmp_path, grid(rows)), columns={"debit": "debit", "credit": "credit"}
    )
    problems = {"amount": 2, "client_id": 1, "account_id": 1, "balance": 1, "timestamp": 1}
    assert found == (as_tuples(ROWS[:-6]), problems)


@pytest.mark.parametrize(
    "sheets",
    [
        {"More": grid(ROWS[30:])},
        {"Hidden": grid(ROWS[30:])},
        {"More": grid(changed(ROWS[35:], balance=None, type=None))},
        {"More": grid(ROWS[35:])[1:]},
    ],
    ids=["same header", "hidden", "fewer columns", "no header"],
)
def test_data_on_two_sheets_is_not_half_read(tmp_path, sheets):
    path = write_xlsx(tmp_path, grid(ROWS[:30]), **sheets)
    ((title, cells),) = sheets.items()
    with pytest.raises(BanksomError, match=rf"Data, .*{title}.*source.sheet"):
        load(tmp_path, path)
    found = read_whole(tmp_path, path, sheet="Data")
    assert found == (as_tuples(ROWS[:30]), {"other sheet": len(cells)})


def test_sheets_of_other_things_are_counted(tmp_path):
    totals = [["client_id", "amount"], *([client, 5.5] for client in range(50))]
    path = write_xlsx(tmp_path, grid(ROWS), Totals=totals, Hidden=[["pos"], ["cw"]], Empty=[])
    assert read_whole(tmp_path, path) == (CLEAN, {"other sheet": 53})


@pytest.mark.parametrize("write", [write_xlsx, write_xls])
@pytest.mark.parametrize("epoch", [None, CALENDAR_MAC_1904])
def test_plain_serials_count_from_the_workbooks_own_origin(tmp_path, write, epoch):
    origin = epoch or datetime(1899, 12, 30)
    rows = changed(ROWS, timestamp=lambda row: (row["timestamp"] - origin) / timedelta(days=1))
    assert read_whole(tmp_path, write(tmp_path, grid(rows), epoch))[0] == CLEAN


@pytest.mark.parametrize(
    ("write", "column"), [(write_xlsx, "balance"), (write_xlsx, "type"), (write_xls, "balance")]
)
def test_a_formula_without_a_value_is_refused_where_it_is_used(tmp_path, write, column):
    rows = [*ROWS[:3], ROWS[3] | {column: "=C2+1"}, *ROWS[4:]]
    with pytest.raises(BanksomError, match=rf"t\.xlsx?, line 5, column '{column}' is a formula"):
        load(tmp_path, write(tmp_path, grid(rows)))


def test_formulas_that_do_no_harm(tmp_path):
    cells = grid(changed(ROWS, doubled=lambda _: "=C2*2"))
    path = write_xlsx(tmp_path, [*cells, ["Total", None, "=SUM(C2:C37)"]])
    assert read_whole(tmp_path, path) == (CLEAN, {"total": 1})
    with pytest.raises(BanksomError, match="column 'doubled' is a formula"):
        read_table(path)


def test_a_stored_value_is_used_unless_it_only_stands_in(tmp_path):
    path = write_xlsx(tmp_path, [["x", "y"], [1, "=A2*2"], [2, "=A3*2"]])
    rewrite_sheet(path, b"</f><v />", b"</f><v>0</v>")
    with pytest.raises(BanksomError, match="is a formula"):
        read_table(path)
    rewrite_sheet(path, b"A3*2</f><v>0", b"A3*2</f><v>4")
    assert read_table(path).frame["y"].tolist() == [0, 4]


def as_left_by_excel(form):
    def cell(row):
        day = row["timestamp"]
        return day.replace(day=day.month, month=day.day) if day.day <= 12 else day.strftime(form)

    return grid(changed(ROWS, timestamp=cell))


@pytest.mark.parametrize(
    ("write", "form", "source"),
    [
        (write_xlsx, "%d/%m/%Y", {"date_format": "%d/%m/%Y"}),
        (write_xlsx, "%m/%d/%y %H:%M", {}),
        (write_text, "%d-%m-%Y", {}),
    ],
)
def test_half_swapped_dates_are_refused(tmp_path, write, form, source):
    with pytest.raises(BanksomError, match=r"column 'timestamp' .* swapped day and month"):
        load(tmp_path, write(tmp_path, as_left_by_excel(form)), **source)


def test_a_date_typed_as_text_among_true_dates_is_read(tmp_path):
    typed = ROWS[-1] | {"timestamp": ROWS[-1]["timestamp"].strftime("%d/%m/%Y %H:%M:%S")}
    assert read_whole(tmp_path, write_xlsx(tmp_path, grid([*ROWS[:-1], typed]))) == (CLEAN, {})
