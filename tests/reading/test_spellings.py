"""Files as people save them give the rows of the clean file."""

import csv
import gzip
import random
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import openpyxl
import pandas as pd
import pytest
import xlwt

from banksom.errors import BanksomError
from banksom.io.reading import table
from tests.ledger.bank import as_tuples, changed, load, make_rows, read_back, write_csv

ROWS = make_rows()
CLEAN = as_tuples(ROWS)


def european(money):
    return f"{money:,}".translate(str.maketrans(",.", ".,"))


def signed(pattern):
    return lambda money: pattern.format(f"{-money:,}") if money < 0 else f"{money:,}"


NUMBERS = {
    "plain": str,
    "decimal comma": lambda money: str(money).replace(".", ","),
    "thousands": "{:,}".format,
    "european": european,
    "spaces": lambda money: european(money).replace(".", "\u202f"),
    "apostrophes": lambda money: f"{money:,}".replace(",", "'"),
    "trailing minus": signed("{}-"),
    "brackets": signed("({})"),
    "typographic minus": signed("\u2212{}"),
    "debit mark": signed("{} DR"),
    "symbol": lambda money: f"{'-' * (money < 0)}${abs(money):,}",
    "symbol after": lambda money: f"{european(money)} €",
    "plus and padding": " {:+} ".format,
}
DATES = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S.000",
    "%Y/%m/%d %H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%d.%m.%y %H:%M:%S",
    "%d-%b-%Y %H:%M:%S",
    "%B %d, %Y %H:%M:%S",
    "%a, %d %b %Y %H:%M:%S",
    "%Y%m%d%H%M%S",
    "%Y-%m-%dT%H:%M:%S-05:00",
    "%Y-%m-%d %H:%M:%S +0200",
    "%Y-%m-%dT%H:%M:%SZ",
]
LAYOUTS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mixed line endings": lambda text: text.replace("\n", "\r\n", 5),
    "no last line ending": lambda text: text.rstrip(),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n  \n", 3) + "\n\n",
    "blank rows": lambda text: text.replace("\n", "\n,,,,\n", 3) + ",,,,\n",
    "underlined header": lambda text: text.replace("\n", "\n---,---,---,---,---\n", 1),
    "title": lambda text: 'Statement "2025"\nExported,2025-03-01\n\n' + text,
    "padded title": lambda text: '"Bank, Ltd\nStatement",,,,\n,,,,\n' + text,
    "total": lambda text: text + "Total,,12345.67,,\n",
    "short total": lambda text: text + "\nTotal 36",
    "bare total": lambda text: text + ",,12345.67,,\n",
    "repeated header": lambda text: text + text.partition("\n")[0] + "\n",
    "header case": lambda text: text.replace("client_id,timestamp", " Client ID , TIMESTAMP"),
    "code case": lambda text: text.replace(",pos,", ", POS ,").replace(",cw,", ",Cw\u00a0,"),
    "padding": lambda text: text.replace(",", " , "),
    "trailing delimiter": lambda text: text.replace("\n", ",\n"),
}


def spelled(rows, number=str, date=DATES[0]):
    return changed(
        rows,
        timestamp=lambda row: row["timestamp"].strftime(date),
        amount=lambda row: number(row["amount"]),
        balance=lambda row: number(row["balance"]),
    )


def read(folder, rows, source=None, **dialect):
    path = write_csv(folder / "bank.csv", rows, **dialect)
    return read_back(load(folder, path, **(source or {})))


@pytest.mark.parametrize("name", NUMBERS)
def test_numbers(tmp_path, name):
    assert read(tmp_path, spelled(ROWS, number=NUMBERS[name])) == CLEAN


@pytest.mark.parametrize("date", DATES)
def test_dates(tmp_path, date):
    assert read(tmp_path, spelled(ROWS, date=date)) == CLEAN


@pytest.mark.parametrize("date", ["%Y%m%d", "%d%b%Y", "%-d.%-m.%Y", "%Y-%m-%d"])
def test_days(tmp_path, date):
    days = changed(ROWS, timestamp=lambda row: row["timestamp"].replace(hour=0, minute=0, second=0))
    assert read(tmp_path, spelled(days, date=date)) == as_tuples(days)


@pytest.mark.parametrize("delimiter", ";\t|")
def test_delimiters(tmp_path, delimiter):
    assert read(tmp_path, spelled(ROWS, european), delimiter=delimiter) == CLEAN


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(tmp_path, name):
    path = write_csv(tmp_path / "bank.csv", ROWS)
    path.write_bytes(LAYOUTS[name](path.read_text()).encode())
    ledger = load(tmp_path, path)
    (extract,) = ledger.extracts
    assert read_back(ledger) == CLEAN
    assert (extract.rejects, extract.cut_off_at) == ((), None)
    assert extract.rows == len(ROWS) + sum(extract.skipped.values())


@pytest.mark.parametrize("seed", range(8))
def test_one_ledger_in_random_dialects(tmp_path, seed):
    rng = random.Random(seed)
    files = []
    for number, part in enumerate((ROWS[::2], ROWS[1::2])):
        rows = spelled(part, rng.choice([*NUMBERS.values()]), rng.choice(DATES[:5] + DATES[6:]))
        rows = changed(rows, note=lambda _: rng.choice(["", 'a "b"', "x,y;z", "two\nlines", "é"]))
        names = rng.sample(list(rows[0]), len(rows[0]))
        case = rng.choice([str.lower, str.upper, str.title])
        path = write_csv(
            tmp_path / f"{number}.txt",
            [{case(name): row[name] for name in names} for row in rng.sample(rows, len(rows))],
            encoding=rng.choice(["utf-8", "utf-8-sig"]),
            delimiter=rng.choice(",;\t|"),
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
            lineterminator=rng.choice(["\n", "\r\n"]),
        )
        if rng.random() < 0.3:
            path.write_bytes(gzip.compress(path.read_bytes()))
        files.append(path)
    ledger = load(tmp_path, *files)
    assert read_back(ledger) == CLEAN
    assert sum(extract.rows for extract in ledger.extracts) == len(ROWS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
def test_the_encoding_is_a_setting_and_a_wrong_one_is_named(tmp_path, encoding):
    rows = changed(ROWS, note=lambda _: "5 €")
    with pytest.raises(BanksomError, match=r"bank.csv, line \d .* utf-8.*source.encoding"):
        read(tmp_path, rows, encoding=encoding)
    assert read(tmp_path, rows, {"encoding": encoding}, encoding=encoding) == CLEAN


@pytest.mark.parametrize("money", [float, Decimal, str])
def test_parquet(tmp_path, money):
    frame = pd.DataFrame(ROWS)
    frame[["amount", "balance"]] = frame[["amount", "balance"]].map(money)
    frame["timestamp"] = frame["timestamp"].dt.tz_localize("America/New_York")
    frame.astype({"type": "category"}).to_parquet(tmp_path / "bank [1].parquet")
    assert read_back(load(tmp_path, tmp_path / "bank [1].parquet")) == CLEAN


def test_xlsx_with_notes_a_title_and_a_total(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("Data")
    for row in (["Statement"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)):
        sheet.append(row)
    sheet["C4"] = european(ROWS[0]["amount"])  # typed in as text
    sheet.append(["Total", None, 1234.5])
    book.save(tmp_path / "bank.xlsx")
    ledger = load(tmp_path, tmp_path / "bank.xlsx")
    assert read_back(ledger) == CLEAN
    assert ledger.extracts[0].skipped == {"total": 1, "title": 1, "other sheet": 1}


def test_xls(tmp_path):
    book = xlwt.Workbook()
    sheet, as_time = book.add_sheet("Data"), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm:ss")
    for number, row in enumerate([list(ROWS[0]), *(list(row.values()) for row in ROWS)]):
        for column, cell in enumerate(row):
            sheet.write(number, column, cell, *[as_time] * isinstance(cell, datetime))
    book.save(tmp_path / "bank.xls")
    assert read_back(load(tmp_path, tmp_path / "bank.xls")) == CLEAN


def test_ids_stay_text(tmp_path):
    ids = ["007", "7", "12E3", "NA", "T", "1.50"]
    rows = [row | {"client_id": client} for row, client in zip(ROWS, ids, strict=False)]
    assert read(tmp_path, rows) == as_tuples(rows)


def test_an_id_that_parquet_holds_as_a_float_is_a_whole_number(tmp_path):
    pd.DataFrame(ROWS).astype({"client_id": float}).to_parquet(tmp_path / "bank.parquet")
    assert {row[0] for row in read_back(load(tmp_path, tmp_path / "bank.parquet"))} == {*"789"}


def test_times_from_other_zones_fall_in_the_banks_own_month(tmp_path):
    home = ZoneInfo("Africa/Johannesburg")
    rows = [*ROWS, ROWS[0] | {"timestamp": datetime(2025, 3, 1, 0, 30)}]
    zones = [timezone(timedelta(hours=-5.5)), UTC]
    abroad = [
        row | {"timestamp": row["timestamp"].replace(tzinfo=home).astimezone(zones[i % 2])}
        for i, row in enumerate(rows)
    ]
    with pytest.raises(BanksomError, match=r"source.timezone"):
        read(tmp_path, abroad)
    assert read(tmp_path, abroad, {"timezone": home.key}) == as_tuples(rows)


def test_dates_as_counts_and_in_two_columns(tmp_path):
    def serial(row):
        return (row["timestamp"] - datetime(1899, 12, 30)) / timedelta(days=1)

    def epoch(row):
        return int(row["timestamp"].replace(tzinfo=UTC).timestamp())

    assert read(tmp_path, changed(ROWS, timestamp=serial)) == CLEAN
    assert read(tmp_path, changed(ROWS, timestamp=epoch)) == CLEAN
    apart = changed(
        ROWS, timestamp=lambda r: r["timestamp"].date(), at=lambda r: r["timestamp"].time()
    )
    assert read(tmp_path, apart, {"columns": {"time": "at"}}) == CLEAN


EARLY_DAYS = [row for row in ROWS if row["timestamp"].day <= 12]


def test_ambiguous_dates_are_refused_with_the_setting(tmp_path):
    rows = spelled(EARLY_DAYS, date="%d/%m/%y %H:%M:%S")
    with pytest.raises(BanksomError, match=r'\'timestamp\'.*source.date_format to "%d/%m/%y'):
        read(tmp_path, rows)
    assert read(tmp_path, rows, {"date_format": "%d/%m/%y"}) == as_tuples(EARLY_DAYS)


def test_another_file_settles_ambiguous_dates(tmp_path):
    late = [row for row in ROWS if row not in EARLY_DAYS]
    for name, rows in (("a.csv", EARLY_DAYS), ("b.csv", late)):
        write_csv(tmp_path / "in" / name, spelled(rows, date="%m/%d/%Y %H:%M:%S"))
    assert read_back(load(tmp_path, tmp_path / "in")) == CLEAN


def test_ambiguous_numbers_are_refused_with_the_setting(tmp_path):
    rows = changed(ROWS[:3], amount=lambda _: "1.234", balance=None)
    with pytest.raises(BanksomError, match=r"'amount'.*source.decimal"):
        read(tmp_path, rows)
    assert read(tmp_path, rows, {"decimal": ","})[0][2] == 1234
    assert read(tmp_path, rows, {"decimal": "."})[0][2] == Decimal("1.234")


@pytest.mark.parametrize(("usual", "value"), [("1.234", 1234), ("15", 15)])
def test_one_row_far_from_both_ends_settles_the_column(tmp_path, usual, value):
    row = {"client_id": "1", "timestamp": "01/02/2025", "amount": usual}
    telling = {"client_id": "2", "timestamp": "01/13/2025 10:30", "amount": "12,75"}
    many = [row] * (table.SAMPLE_ROWS + 10)
    found = read(tmp_path, [*many, telling, *many])
    assert found[0][1:3] == (datetime(2025, 1, 2), value)
    assert found[-1][1:3] == (datetime(2025, 1, 13, 10, 30), Decimal("12.75"))
