"""A damaged ledger cache rebuilds itself, and only the damaged part is read again."""

import shutil
from pathlib import Path

import pytest

from banksom.ledger import DamagedCacheError, ingestion, verify_month
from banksom.ledger.gate import check_ledger
from banksom.ledger.storage import accounts_file
from banksom.months import Month
from banksom.settings import Settings
from banksom.workspace import fingerprints
from banksom.workspace.fingerprints import PACKAGE, Stamp, file_sha256
from tests.ledger.bank import as_tuples, in_month, load, make_rows, read_back, with_ids, write_csv

ROWS = with_ids(make_rows(clients=4))
JANUARY, FEBRUARY = Month.parse("2025-01"), Month.parse("2025-02")


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    # In JSON a digit becomes another digit, which leaves the file well formed.
    digits = [i for i, byte in enumerate(content) if chr(byte) in "0123456789"]
    content[digits[len(digits) // 2]] ^= 1
    path.write_bytes(content)


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.fixture
def bank(tmp_path, monkeypatch):
    """January has a duplicate, so it has an entry of its own, and February an unreadable row."""
    monkeypatch.setattr(fingerprints, "CLOCK_TICK_NS", 0)
    write_csv(tmp_path / "in/1.csv", [*in_month(ROWS, 1), ROWS[0]])
    write_csv(tmp_path / "in/2.csv", [*in_month(ROWS, 2), ROWS[-1] | {"amount": "x"}])
    return lambda: load(tmp_path, tmp_path / "in")


@pytest.fixture
def large_bank(bank, monkeypatch):
    monkeypatch.setattr(ingestion, "REHASHED_BYTES", 0)
    return bank


@pytest.fixture
def failing_disk(monkeypatch):
    """Damage changes no time, as when a disk loses a bit."""
    monkeypatch.setattr(Stamp, "of", lambda path: Stamp(path.stat().st_size, 0, 0, 0))


def summary(ledger, folder):
    files = [(e.sha256, e.rows, e.tallies, e.rejects) for e in ledger.extracts]
    tallies = [ledger.tally(month) for month in ledger.months]
    return files, tallies, read_back(ledger), (folder / "workspace/rejects.csv").read_text()


@pytest.mark.parametrize("damage", [flip_a_bit, truncate, Path.unlink])
def test_each_kind_of_file_is_rebuilt(tmp_path, large_bank, damage):
    expected = summary(large_bank(), tmp_path)
    assert expected[2] == as_tuples(ROWS)
    for name in (
        *("files/**/*.parquet", "files/*/extract.json", "files/*/rejects.csv"),
        *("months/**/*.parquet", "months/*/tally.json", "*/*/checksums.json", "hashes.json"),
    ):
        damage(min((tmp_path / "workspace/cache/ledger").glob(name)))
        assert summary(large_bank(), tmp_path) == expected, name


def test_a_wrong_remembered_hash_is_not_believed(tmp_path, bank):
    sha256 = bank().extracts[0].sha256
    memory = tmp_path / "workspace/cache/ledger/hashes.json"
    assert sha256 in memory.read_text()
    memory.write_text(memory.read_text().replace(sha256, sha256[::-1]))
    assert bank().extracts[0].sha256 == file_sha256(tmp_path / "in/1.csv")


def test_only_the_damaged_entry_is_read_again(tmp_path, large_bank):
    january, february = (each.folder for each in large_bank().extracts)
    kept = sorted(january.rglob("*"))
    shutil.rmtree(february / "rows")
    (january.parent / ".DS_Store").touch()
    write_csv(tmp_path / "in/3.csv", [ROWS[-1]])
    assert read_back(large_bank()) == as_tuples(ROWS)
    assert sorted(january.rglob("*")) == kept


@pytest.mark.parametrize("month", [JANUARY, FEBRUARY])
def test_silent_damage_to_a_small_bank_is_mended_at_once(failing_disk, bank, month):
    (damaged,) = bank().files(month)
    damaged.write_bytes(bytes(damaged.stat().st_size))
    assert read_back(bank()) == as_tuples(ROWS)


@pytest.mark.parametrize("part", [lambda rows: rows, accounts_file], ids=["rows", "accounts"])
@pytest.mark.parametrize("month", [JANUARY, FEBRUARY])
def test_silent_damage_to_a_large_bank_is_found_before_the_rows_are_summed(
    tmp_path, failing_disk, large_bank, month, part
):
    flip_a_bit(part(large_bank().files(month)[0]))
    with pytest.raises(DamagedCacheError, match="delivery is not at fault"):
        verify_month(large_bank(), month, 0, tmp_path)
    verify_month(large_bank(), month, 0, tmp_path)
    assert read_back(large_bank()) == as_tuples(ROWS)


def test_a_gate_that_trips_over_silent_damage_does_not_blame_the_delivery(
    tmp_path, failing_disk, large_bank
):
    (damaged,) = large_bank().files(FEBRUARY)
    damaged.write_bytes(bytes(damaged.stat().st_size))
    with pytest.raises(DamagedCacheError):
        check_ledger(Settings(), large_bank(), FEBRUARY, tmp_path / "workspace/scratch")


@pytest.mark.parametrize("copied_by", ["duplicates", "more buckets"])
def test_silent_damage_is_not_copied_into_a_new_entry(
    tmp_path, failing_disk, large_bank, monkeypatch, copied_by
):
    (damaged,) = large_bank().files(FEBRUARY)
    damaged.write_bytes(bytes(damaged.stat().st_size))
    if copied_by == "duplicates":
        write_csv(tmp_path / "in/3.csv", [ROWS[-1]])
    else:
        monkeypatch.setattr("banksom.ledger.buckets.BUCKET_ROWS_PER_GB", 2)
    assert read_back(large_bank()) == as_tuples(ROWS)


def test_the_key_covers_what_shapes_the_rows():
    covered = {path for pattern in ingestion.CODE for path in PACKAGE.glob(pattern)}
    names = ["catalogue/channels.py", "io/reading/dates.py", "io/database.py", "settings/source.py"]
    names += ["ledger/mapping.py", "sql/ledger/mapped.sql", "sql/reading/macros.sql"]
    assert {PACKAGE / name for name in names} <= covered
