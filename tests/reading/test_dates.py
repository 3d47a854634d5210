"""Rows land in the month that they were booked in."""

from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from banksom.errors import BanksomError
from banksom.io.database import connect
from banksom.io.reading.dates import find_dates, timestamp_sql
from banksom.io.reading.formats import open_table
from banksom.settings.resources import Resources
from banksom.settings.source import FileFormat
from tests.ledger.bank import write_csv
from tests.reading.support import read_whole

HOME = "Africa/Johannesburg"
FIRSTS = [datetime(2025, month, 1) for month in range(1, 13)]
LOCAL = pd.Series(FIRSTS).dt.tz_localize(HOME)


def dates(path, zone=None, date_format=None):
    with connect(Resources()) as db, open_table(db, path, FileFormat()) as table:
        found = find_dates(db, table, "sampled_cells", 0, zone=zone, date_format=date_format)
        query = f"select {timestamp_sql(table, 0, found, zone)} from cells"
        return [moment for (moment,) in db.connection.execute(query).fetchall()]


def parquet(folder, times, **options):
    pq.write_table(pa.table({"timestamp": times}), folder / "t.parquet", **options)
    return folder / "t.parquet"


def text(folder, cells):
    return write_csv(folder / "t.csv", [{"timestamp": cell, "x": "y"} for cell in cells])


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_parquet_zone_holds_at_any_precision(tmp_path, unit):
    times = LOCAL.dt.as_unit(unit)
    assert dates(parquet(tmp_path, times)) == FIRSTS
    assert dates(parquet(tmp_path, times.dt.tz_convert("UTC")), HOME) == FIRSTS
    assert dates(parquet(tmp_path, times.dt.tz_localize(None)), HOME) == FIRSTS


def test_a_zone_that_only_the_notes_of_pandas_have(tmp_path):
    times = pa.table({"timestamp": LOCAL})
    with pq.ParquetWriter(tmp_path / "t.parquet", times.schema, store_schema=False) as writer:
        writer.write_table(times)
        notes = pa.Schema.from_pandas(LOCAL.to_frame("timestamp")).metadata
        writer.add_key_value_metadata(notes)
    assert dates(tmp_path / "t.parquet") == FIRSTS


def test_int96_times_are_utc(tmp_path):
    int96 = {"use_deprecated_int96_timestamps": True}
    assert dates(parquet(tmp_path, LOCAL, store_schema=False, **int96), HOME) == FIRSTS
    assert dates(parquet(tmp_path, LOCAL, **int96)) == FIRSTS


def test_int96_times_from_impala_are_local(tmp_path):
    path = parquet(tmp_path, FIRSTS, store_schema=False, use_deprecated_int96_timestamps=True)
    writer = pq.read_metadata(path).created_by.encode()
    path.write_bytes(path.read_bytes().replace(writer, b"impala version 3.4".ljust(len(writer))))
    assert dates(path, HOME) == FIRSTS


def test_int96_times_that_never_had_a_zone_need_asking(tmp_path):
    universal = LOCAL.dt.tz_convert("UTC").dt.tz_localize(None)
    path = parquet(tmp_path, universal, use_deprecated_int96_timestamps=True)
    with pytest.raises(BanksomError, match=r'INT96.*date_format = "epoch".*remove source.timezone'):
        dates(path, HOME)
    assert dates(path, HOME, "epoch") == FIRSTS
    assert dates(path) == universal.tolist()


@pytest.mark.parametrize(
    ("form", "names"),
    [
        ("01 {} 2025", "Jan Feb Mar Apr May June July Aug Sept Oct Nov Dec"),
        ("{} 1, 2025", "Jan. Feb. March April May June July Aug. Sept. Oct. Nov. Dec."),
        ("01. {} 2025", "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez"),
        ("01{}2025", "JAN FEB MRZ APR MAI JUN JUL AUG SEP OKT NOV DEZ"),
        ("1 {} 2025 00:00", "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc."),
        ("01-{}-25", "JANV FEV MARS AVR MAI JUIN JUIL AOUT SEPT OCT NOV DEC"),
        ("1 de {} de 2025", "enero febrero marzo abril mayo junio julio agosto sept oct nov dic"),
        ("01 {} 2025", "Jan Feb Mrt Apr Mei Jun Jul Aug Sep Okt Nov Des"),
        ("01 {} 2025", "sty lut mar kwi maj cze lip sie wrz paź lis gru"),
        ("01 {} 2025", "Oca Şub Mar Nis May Haz Tem Ağu Eyl Eki Kas Ara"),
        ("1 {} 2025", "янв. февр. марта апреля мая июня июля августа сент. окт. нояб. дек."),
    ],
    ids=lambda value: value[:16],
)
def test_month_names(tmp_path, form, names):
    assert dates(text(tmp_path, map(form.format, names.split()))) == FIRSTS


@pytest.mark.parametrize("date_format", ["%d %b %Y", "%d %B %Y"])
def test_sept_in_a_ledger_with_a_stated_format(tmp_path, date_format):
    days = ["01 Aug 2025", "01 Sept 2025", "01 October 2025", "01 Foo 2025"]
    path = write_csv(
        tmp_path / "t.csv", [{"client_id": 1, "timestamp": day, "amount": 5} for day in days]
    )
    rows, skipped = read_whole(tmp_path, path, date_format=date_format)
    assert ([row[1] for row in rows], skipped) == (FIRSTS[7:10], {"timestamp": 1})


def test_a_name_of_two_months_needs_the_country(tmp_path):
    path = text(tmp_path, ["1 lip 2025"])
    with pytest.raises(BanksomError, match=r"hr and pl.*source.timezone"):
        dates(path)
    assert dates(path, "Europe/Warsaw") == [datetime(2025, 7, 1)]
    assert dates(path, "Europe/Zagreb") == [datetime(2025, 6, 1)]
