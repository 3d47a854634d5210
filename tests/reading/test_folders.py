"""Which files are read, and what their folders add to them."""

import gzip
import os
from pathlib import Path

import pandas as pd
import pytest

from banksom.errors import BanksomError
from banksom.io.reading import read_table
from banksom.io.reading.files import find_files
from banksom.paths import printable
from tests.ledger.bank import as_tuples, changed, load, make_rows, write_csv
from tests.reading.support import read_whole

ROWS = make_rows()


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("x")


def names(*listed):
    return [path.name for path in find_files(listed)]


def test_files_folders_and_patterns(tmp_path):
    folder = tmp_path / "bank [2025]"
    touch(folder, "a.csv", "B.CSV.GZ", "old/c.xlsx", "old/~$c.xlsx", "_a.csv", ".a.csv", "x.pdf")
    touch(folder, "old/d.ods", "_day=1/000000_0")
    assert names(folder, folder / "a.csv") == ["B.CSV.GZ", "000000_0", "a.csv", "c.xlsx", "d.ods"]
    assert names(folder / "**" / "*.xlsx") == ["c.xlsx"]
    assert names(folder / "*.csv") == ["_a.csv", "a.csv"]
    with pytest.raises(BanksomError, match="matches no file"):
        find_files([folder / "*.parquet"])


def test_what_spark_leaves_beside_the_data_is_passed_over(tmp_path):
    touch(tmp_path, "part-0.csv", "_SUCCESS", "_committed_12", "_temporary/0/part-1.csv")
    touch(tmp_path, ".part-0.csv.crc", "part-0.csv.crc", "part-2.csv._COPYING_", "_metadata")
    by_shell = sorted(tmp_path.glob("[!.]*"))
    for listed in (
        [tmp_path],
        [tmp_path / "*"],
        [tmp_path / "**"],
        [tmp_path / "**/*.csv"],
        by_shell,
    ):
        assert names(*listed) == ["part-0.csv"]


def test_empty_parts_do_not_stop_the_run(tmp_path):
    folder = write_csv(tmp_path / "t" / "part-0.csv", ROWS).parent
    for number, content in enumerate([b"", b"\r\n", ",".join(ROWS[0]).encode()], 1):
        (folder / f"part-{number}.csv").write_bytes(content)
    (folder / "part-4.csv.gz").write_bytes(gzip.compress(b""))
    pd.DataFrame(ROWS)[:0].to_parquet(folder / "part-5.parquet")
    assert read_whole(tmp_path, folder) == (as_tuples(ROWS), {})
    (folder / "part-6.parquet").touch()
    with pytest.raises(BanksomError, match=r"part-6.parquet is empty"):
        load(tmp_path, folder)


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/0.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/x", "Hudi"),
    ],
)
def test_a_table_with_a_log_is_refused_by_name(tmp_path, log, kind):
    touch(tmp_path, f"t/{log}", "t/data/day=1/part-0.parquet")
    for listed in ("", "t", "t/data/day=1", "t/**/*.parquet", "t/data/day=1/part-0.parquet"):
        with pytest.raises(BanksomError, match=f"t is a table in the {kind}"):
            find_files([tmp_path / listed])


def test_partitions_are_columns(tmp_path):
    frame = pd.DataFrame(
        changed(ROWS[:6], type=lambda row: row["type"].replace("other", "") or None)
    )
    frame.to_parquet(tmp_path / "t", partition_cols=["client_id", "type"])
    assert read_whole(tmp_path, tmp_path / "t") == (as_tuples(ROWS[:6]), {})


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_same_bytes_in_another_partition_are_other_rows(tmp_path, suffix):
    for currency in ("EUR", "J%50Y"):
        path = tmp_path / "t" / f"currency={currency}" / "amount=0" / f"part-0.{suffix}"
        path.parent.mkdir(parents=True)
        getattr(pd.DataFrame(ROWS), f"to_{suffix}")(path, index=False)
    ledger = load(tmp_path, tmp_path / "t")
    assert ledger.tally(ledger.months[0]).currencies == ("EUR", "JPY")
    found = read_whole(tmp_path, tmp_path / "t", currency="JPY")
    assert found == (as_tuples(ROWS), {"other currency": len(ROWS)})
    assert list(read_table(path).frame) == list(ROWS[0])


def test_a_total_and_a_broken_row_in_a_partition(tmp_path):
    path = write_csv(tmp_path / "year=2025" / "t.csv", ROWS)
    path.write_text(path.read_text() + "7,2025-01-01,5,pos,1,extra\n,,,,\nTotal,,12.5,,\n")
    assert read_whole(tmp_path, path) == (as_tuples(ROWS), {"columns": 1, "blank": 1, "total": 1})


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_name_that_is_not_utf8(tmp_path, suffix):
    getattr(pd.DataFrame(ROWS), f"to_{suffix}")(tmp_path / "t", index=False)
    path = (tmp_path / "t").rename(tmp_path / os.fsdecode(b"M\xe4rz." + suffix.encode()))
    assert read_whole(tmp_path, path) == (as_tuples(ROWS), {})
    assert load(tmp_path, Path(printable(path))).extracts[0].name == rf"M\xe4rz.{suffix}"
