"""Many small files are read together, and each gives what it gives when it is read by itself."""

import gzip
import logging
import random
import shutil
from collections import defaultdict
from dataclasses import replace

import pandas as pd
import pyarrow.parquet as pq
import pytest

from banksom import progress
from banksom.errors import BanksomError
from banksom.ledger import batches, stored_file, writing
from tests.ledger.bank import as_tuples, changed, load, make_rows, read_back, with_ids, write_csv

ROWS = make_rows(clients=6, months=2, rows_a_month=8)


def parts(rows):
    return [rows[start : start + 16] for start in range(0, len(rows), 16)]


def as_csv(rows=ROWS, **dialect):
    return lambda folder: [
        write_csv(folder / f"{n}.csv", part, **dialect) for n, part in enumerate(parts(rows))
    ]


def as_parquet(folder):
    for number, part in enumerate(parts(with_ids(ROWS))):
        (own := folder / f"currency={'EUR' if number else 'USD'}").mkdir(exist_ok=True)
        frame = pd.DataFrame(part)
        frame["timestamp"] = frame["timestamp"].dt.tz_localize("Asia/Tokyo")
        frame.astype({"amount": float, "balance": float}).to_parquet(own / f"{number}.parquet")


def edited(change, write=as_csv):
    """The third file's bytes."""

    def write_all(folder):
        third = write()(folder)[2]
        third.write_bytes(change(third.read_bytes()))

    return write_all


def dated(form):
    return changed(ROWS, timestamp=lambda row: f"{row['timestamp']:{form}}")


def with_commas(rows):
    return changed(rows, amount=lambda row: str(row["amount"]).replace(".", ","), balance=None)


DIRECTED = changed(
    ROWS, amount=lambda row: abs(row["amount"]), side=lambda row: "DC"[row["amount"] > 0]
)
DIRECTION = {"direction": {"column": "side", "debit": ["D"], "credit": ["C"]}}
NO_FEES = {"rules": [{"type": "ignore", "when": {"type": ["fee"]}}]}
SYMBOL = changed(ROWS, amount=lambda row: f"€{row['amount']}" if row is ROWS[40] else row["amount"])

CASES = {
    # how they are written, the settings, and how many files are read together
    "plain": (as_csv(), {}, 6),
    "Windows": (as_csv(encoding="utf-8-sig", lineterminator="\r\n", quoting=1), {}, 6),
    "UTF-16": (as_csv(encoding="utf-16", delimiter="\t"), {"encoding": "utf-16"}, 6),
    "days first, commas": (as_csv(with_commas(dated("%d.%m.%Y")), delimiter=";"), {}, 6),
    "short years": (as_csv(dated("%d/%m/%y")), {"date_format": "%d/%m/%y"}, 6),
    "a direction": (as_csv(DIRECTED), DIRECTION, 6),
    "ignored rows": (as_csv(), NO_FEES, 6),
    "one symbol": (as_csv(SYMBOL), {}, 6),
    "partitions and a zone": (as_parquet, {"currency": "EUR"}, 6),
    "one twice": (lambda folder: shutil.copy(as_csv()(folder)[0], folder / "copy.csv"), {}, 7),
    "one packed": (edited(gzip.compress), {}, 6),
    "no last line ending": (edited(bytes.rstrip), {}, 6),
    "one cut off": (edited(lambda data: data[:-12]), {}, 5),
    "a total": (edited(lambda data: data + b"Total,,12.50,,\n"), {}, 5),
    "a title": (edited(lambda data: b"Statement\n" + data), {}, 5),
    "an empty line": (edited(lambda data: data.replace(b"\n", b"\n\n", 3)), {}, 5),
    "a bad amount": (edited(lambda data: data.replace(b",-", b",ten", 1)), {}, 5),
    "a cell too many": (edited(lambda data: data + b"7,2025-01-09,1,pos,2,3\n"), {}, 5),
    "a broken cell": (edited(lambda data: data.replace(b",pos,", b',"po\ns",', 1)), {}, 5),
}


def both_ways(folder, monkeypatch, **source):
    """The ledger or the refusal: in batches, and file by file."""
    found = []
    for least in (batches.LEAST_FILES, 1000):
        monkeypatch.setattr(batches, "LEAST_FILES", least)
        try:
            found.append(load(folder.with_name(str(least)), folder, **source))
        except BanksomError as error:
            found.append(str(error))
    return found


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "extracts").mkdir()
    return tmp_path / "extracts"


@pytest.mark.parametrize("case", CASES)
def test_each_file_gives_what_it_gives_alone(case, folder, monkeypatch):
    write, source, together = CASES[case]
    write(folder)
    batched, single = both_ways(folder, monkeypatch, **source)
    assert sum(extract.is_of_batch for extract in batched.extracts) == together
    for one, other in zip(batched.extracts, single.extracts, strict=True):
        assert {*one.columns} ^ {*other.columns} <= {"currency"}
        not_of_rows = dict.fromkeys(["is_of_batch", "folder", "hints", "style", "columns"])
        assert replace(one, **not_of_rows) == replace(other, **not_of_rows)
    assert read_back(batched) == read_back(single)
    if case in ("plain", "Windows", "a direction", "a total"):
        assert read_back(batched) == as_tuples(ROWS)


def test_a_file_in_another_order_puts_the_early_days_in_doubt(folder, monkeypatch):
    """Those of the batch would all pass as day first."""
    by_days = defaultdict(list)
    for row in ROWS:
        by_days[row["timestamp"].month, row["timestamp"].day // 10].append(row)
    for (month, days), rows in by_days.items():
        form = "%m/%d/%Y" if (month, days) == (2, 2) else "%d/%m/%Y"
        rows = [row | {"timestamp": f"{row['timestamp']:{form}}"} for row in rows]
        write_csv(folder / f"{month}-{days}.csv", rows)
    batched, single = both_ways(folder, monkeypatch)
    assert batched == single and "1-0.csv" in single and "more than one way" in single


def test_a_file_with_another_decimal_mark_puts_thousands_in_doubt(folder, monkeypatch):
    rows = changed(ROWS, balance=None)
    as_csv(rows, delimiter=";")(folder)
    write_csv(folder / "2.csv", with_commas(parts(rows)[2]), delimiter=";")
    write_csv(folder / "4.csv", changed(parts(rows)[4], amount=lambda _: "-1,250"), delimiter=";")
    batched, single = both_ways(folder, monkeypatch)
    assert batched == single and "4.csv" in single and "thousands" in single


def test_a_new_or_corrected_file_leaves_the_others_entries_alone(folder, tmp_path):
    files = as_csv()(folder)
    before = load(tmp_path, folder).extracts
    write_csv(files[2], parts(ROWS)[2][1:])
    after = load(tmp_path, folder)
    kept = [one == other for one, other in zip(before, after.extracts, strict=True)]
    assert kept == [True, True, False, True, True, True]
    assert read_back(after) == as_tuples(ROWS[:32] + ROWS[33:])


def test_a_large_file_in_no_order_makes_few_files_and_shows_progress(tmp_path, monkeypatch, caplog):
    rows = make_rows(clients=100, months=3, rows_a_month=60)
    file = write_csv(tmp_path / "all.csv", random.Random(0).sample(rows, len(rows)))
    monkeypatch.setattr(writing, "ROWS_AT_ONCE_PER_GB", 500)
    monkeypatch.setattr(stored_file, "APPENDS_A_FILE", 5)
    with caplog.at_level(logging.INFO, progress.log.name):
        ledger = load(tmp_path, file)
    for month in ledger.months:  # 18,000 rows come in nine lots
        assert sorted(pq.read_metadata(f).num_row_groups for f in ledger.files(month)) == [4, 5]
    assert read_back(ledger) == as_tuples(rows)
    assert caplog.messages[2].startswith("reading the files: 6,000 rows, 33%, about ")


def test_the_time_left_follows_the_pace_and_a_log_gets_a_line_a_minute(caplog):
    meter = progress.Meter("reading", total=100)
    with caplog.at_level(logging.INFO, progress.log.name):
        for seconds in (30, 40, 10):
            meter.started -= seconds
            meter.advance(10, 1500)
    assert [record.is_line for record in caplog.records] == [False, True, False]
    assert caplog.messages[:2] == [
        "reading: 1,500 rows, 10%",
        "reading: 3,000 rows, 20%, about 5 min left",
    ]
