"""A new file is read while it is hashed, and is still known by its content alone."""

import hashlib
import threading

import pytest

from banksom.errors import MissingMonthError
from banksom.ledger import ingestion
from banksom.workspace import hashes
from tests.ledger.bank import as_tuples, in_month, load, make_rows, read_back, write_csv

ROWS = make_rows(clients=4)


@pytest.fixture
def read(monkeypatch):
    """Is set when a file has been read."""
    event, real = threading.Event(), ingestion.read_extract

    def read_extract(*args, **kwargs):
        extract = real(*args, **kwargs)
        event.set()
        return extract

    monkeypatch.setattr(ingestion, "read_extract", read_extract)
    return event


def hash_late(monkeypatch, read, before=lambda path: None):
    def file_sha256(path):
        assert read.wait(60)
        before(path)
        return hashlib.sha256(path.read_bytes()).hexdigest()

    monkeypatch.setattr(hashes, "file_sha256", file_sha256)


def test_reading_does_not_wait_for_the_hash(tmp_path, monkeypatch, read):
    file = write_csv(tmp_path / "all.csv", ROWS)
    hash_late(monkeypatch, read)
    ledger = load(tmp_path, file)
    assert ledger.extracts[0].sha256 == hashlib.sha256(file.read_bytes()).hexdigest()
    assert read_back(ledger) == as_tuples(ROWS)


def test_a_file_that_changes_between_reading_and_hashing_is_refused(tmp_path, monkeypatch, read):
    file = write_csv(tmp_path / "all.csv", in_month(ROWS, 1))
    hash_late(monkeypatch, read, before=lambda path: write_csv(path, ROWS))
    with pytest.raises(MissingMonthError, match="still being written"):
        load(tmp_path, file)


def test_files_of_one_size_are_told_apart_and_a_renamed_one_is_not_read(tmp_path, read):
    rows = [row | {"client_id": f"C{n}"} for n in (1, 2) for row in ROWS[:1]]
    files = [write_csv(tmp_path / f"{n}.csv", [row]) for n, row in enumerate(rows)]
    assert files[0].stat().st_size == files[1].stat().st_size
    for file, row in zip(files, rows, strict=True):
        assert read_back(load(tmp_path, file)) == as_tuples([row])
    read.clear()
    assert read_back(load(tmp_path, files[1].rename(tmp_path / "2.csv"))) == as_tuples(rows[1:])
    assert not read.is_set()
