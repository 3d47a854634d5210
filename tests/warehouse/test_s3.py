"""Objects in S3 are chosen and read as the same files in a folder are."""

import os

import pandas as pd
import pytest

from banksom.errors import BanksomError
from banksom.io.reading.files import find_files
from banksom.io.remote.s3 import Store
from banksom.onboarding.drafting import draft_settings
from banksom.settings.source import FileFormat
from banksom.workspace import Workspace
from tests.ledger.bank import as_tuples, in_month, make_rows, read_back, write_csv
from tests.warehouse.servers import Line
from tests.warehouse.support import copies, load

ROWS = make_rows(clients=6)


def put(s3, *keys):
    for key in keys:
        (s3.folder / key).parent.mkdir(parents=True, exist_ok=True)
        (s3.folder / key).write_text("a,b\n")


def test_folders_and_patterns_choose_as_they_do_on_disk(s3):
    names = "a.csv b.parquet c.json README.txt _SUCCESS .a.csv.crc _x.csv m=1/000000_0 m=1/d.csv"
    names += " _temporary/0/e.csv _k=2/f.csv deep/er/g.csv a.csv.zip"
    put(s3, *(f"lake/t/{name}" for name in names.split()), "lake/t2/h.csv")
    for listed in ("t", "t/a.csv", "t/[ab].*[vt]", "t/m=*", "t/**/*.csv", "t*/*/d.csv", "t?"):
        on_disk = find_files([s3.folder / "lake" / listed])
        found = {s3.folder / each.key for each in Store().find(f"s3://lake/{listed}")}
        assert found == {*on_disk}, listed


@pytest.mark.parametrize(
    ("key", "listed", "fault"),
    [
        ("t/_delta_log/0.json", "t", "s3://lake/t is a table in the Delta Lake format"),
        ("t/_delta_log/0.json", "t/data/m=1/a.parquet", "Delta Lake"),
        ("t/metadata/v1.metadata.json", "t/data", "Iceberg"),
        ("t/.hoodie/hoodie.properties", "*/data/*", "Hudi"),
        ("t/b.csv.zip", "t", "is packed"),
        ("t/b.csv", "typo", "holds no CSV"),
    ],
)
def test_what_would_give_wrong_rows_is_refused(s3, key, listed, fault):
    put(s3, "lake/t/data/m=1/a.parquet", f"lake/{key}")
    with pytest.raises(BanksomError, match=fault):
        Store().find(f"s3://lake/{listed}")


def test_only_new_and_replaced_objects_are_fetched(s3, tmp_path):
    folder = s3.folder / "lake/t"
    for currency in ("EUR", "USD"):
        (folder / f"currency={currency}").mkdir(parents=True)
        pd.DataFrame(in_month(ROWS, 1)).to_parquet(folder / f"currency={currency}/1.parquet")
    source = {"files": ["s3://lake/t/"], "currency": "EUR"}
    load(tmp_path, **source)
    before = copies(tmp_path)
    february = write_csv(folder / "currency=EUR/2.csv", in_month(ROWS, 2))
    assert read_back(load(tmp_path, **source)) == as_tuples(ROWS)
    assert [path.name for path, _ in copies(tmp_path).items() - before.items()] == ["2.csv"]

    times = february.stat()
    february.write_text(february.read_text().replace(",pos,", ",air,", 1))
    os.utime(february, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert [row[3] for row in read_back(load(tmp_path, **source))].count("air") == 1
    february.unlink()
    load(tmp_path, **source)
    assert copies(tmp_path) == before

    listed = ["s3://lake/t/currency=EUR"]
    draft = draft_settings(listed, FileFormat(), tmp_path, Workspace(tmp_path / "init"))
    assert [*draft.settings.source.files] == listed
    assert read_back(draft.ledger) == as_tuples(in_month(ROWS, 1))


def test_a_cut_connection_and_a_wrong_key(s3, tmp_path, monkeypatch):
    rows = make_rows(clients=100, rows_a_month=20)
    write_csv(s3.folder / "lake/a.csv", rows)
    with Line(s3.port, most=50_000) as line, monkeypatch.context() as patch:
        for name, value in s3.environment(line.port).items():
            patch.setenv(name, value)
        with pytest.raises(BanksomError, match=r"s3://lake/a.csv: .* connection was cut"):
            load(tmp_path, files="s3://lake/a.csv")
    assert not copies(tmp_path)
    assert read_back(load(tmp_path, files="s3://lake/a.csv")) == as_tuples(rows)

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wr0ng")
    for url in ("s3://lake/a.csv", "s3://lake"):
        with pytest.raises(BanksomError, match="access was denied") as caught:
            load(tmp_path, files=url)
        assert "wr0ng" not in str(caught.value)
