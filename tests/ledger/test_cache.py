"""The listed files are the ledger; the workspace only remembers them."""

import os
import pickle
import shutil

import pytest

from banksom.errors import BanksomError
from banksom.io.database import connect
from banksom.ledger import extract
from banksom.months import Month
from banksom.settings import Settings
from tests.ledger.bank import as_tuples, in_month, load, make_rows, read_back, with_ids, write_csv

ROWS = make_rows(clients=8)
JANUARY, FEBRUARY = Month.parse("2025-01"), Month.parse("2025-02")


def stored(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("workspace/**/*.parquet")}


def checksums(ledger):
    return [ledger.checksum(month) for month in JANUARY.through(FEBRUARY + 1)]


def test_only_new_and_changed_files_are_read_and_removed_ones_are_forgotten(tmp_path):
    folder = tmp_path / "in"
    january = write_csv(folder / "1.csv", in_month(ROWS, 1))
    load(tmp_path, folder)
    before = stored(tmp_path)
    january.rename(folder / "renamed.csv")
    february = write_csv(folder / "2.csv", in_month(ROWS, 2))
    both = load(tmp_path, folder)
    assert before.items() < stored(tmp_path).items()

    times = february.stat()
    february.write_text(february.read_text().replace(",pos,", ",app,", 1))
    os.utime(february, ns=(times.st_atime_ns, times.st_mtime_ns))
    same = [a == b for a, b in zip(checksums(both), checksums(load(tmp_path, folder)), strict=True)]
    assert same == [True, False, True]

    february.unlink()
    assert load(tmp_path, folder).months == [JANUARY]
    assert stored(tmp_path) == before
    assert not any((tmp_path / "workspace/scratch").iterdir())


def test_other_settings_read_the_file_again(tmp_path):
    path = write_csv(tmp_path / "a.csv", ROWS)
    assert "balance" in load(tmp_path, path).inputs(FEBRUARY)
    assert "balance" not in load(tmp_path, path, columns={"balance": ""}).inputs(FEBRUARY)


def test_checksums_ignore_order_files_and_buckets(tmp_path, monkeypatch):
    whole = load(tmp_path, write_csv(tmp_path / "a.csv", ROWS))
    monkeypatch.setattr("banksom.ledger.buckets.BUCKET_ROWS_PER_GB", 4)
    # Each part fits two buckets, and the bank needs four.
    parts = [write_csv(tmp_path / f"{i}.csv", ROWS[i::2][::-1]) for i in (0, 1)]
    split = pickle.loads(pickle.dumps(load(tmp_path, *parts)))
    assert (whole.buckets, split.buckets) == (1, 4)
    assert checksums(split) == checksums(whole)
    assert read_back(split) == as_tuples(ROWS)
    homes = set()
    with connect(Settings().resources) as db:
        for month, bucket in ((m, b) for m in split.months for b in range(4)):
            split.open_rows(db, month, bucket)
            clients = db.connection.execute("select client_id from transactions").fetchall()
            homes |= {(client, bucket) for client in clients}
    assert len(homes) == 8
    assert load(tmp_path, parts[0]).buckets == 4


def test_a_repeated_id_counts_once_and_rows_that_look_alike_are_kept(tmp_path):
    rows = with_ids([*ROWS, ROWS[0]])
    nameless = [ROWS[1] | {"transaction_id": ""}] * 2
    first = write_csv(tmp_path / "a.csv", [*rows, rows[5]])
    files = [first, shutil.copy(first, tmp_path / "b.csv"), write_csv(tmp_path / "c.csv", nameless)]
    ledger = load(tmp_path, *files)
    assert read_back(ledger) == as_tuples(rows + nameless)
    assert sum(map(ledger.count_rows, ledger.months)) == len(rows) + 2


def test_a_workspace_inside_the_listed_folder_is_not_read(tmp_path):
    write_csv(tmp_path / "a.csv", [*ROWS, ROWS[0] | {"amount": "x"}])
    for listed in (tmp_path, tmp_path, tmp_path / "**" / "*.csv"):
        assert [each.name for each in load(tmp_path, listed).extracts] == ["a.csv"]


def test_a_file_too_large_for_the_disk_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(extract, "STORED_BYTES_PER_ROW", 10**15)
    with pytest.raises(BanksomError, match="Free some space"):
        load(tmp_path, write_csv(tmp_path / "a.csv", ROWS))
    assert not stored(tmp_path)
