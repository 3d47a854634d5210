"""Replacing a month in a table."""

import pyarrow as pa
import pytest

from banksom.errors import BanksomError
from banksom.io.remote.connection import open_database
from banksom.io.remote.dialects import Access, PostgreSQL
from banksom.io.remote.writing import replace_month
from banksom.months import Month
from banksom.settings import Settings
from tests.warehouse.servers import Line


def write(folder, address, table, month, clients):
    rows = {
        "month": [month] * len(clients),
        "client_id": clients,
        "segment": pa.array([None, *[2] * len(clients[1:])], pa.int16()),
        "confidence": [0.25] * len(clients),
    }
    settings = Settings(output={"database": address, "table": table})
    access = Access(settings.resources, folder, is_writing=True)
    with open_database(settings.output.database, access) as database:
        replace_month(database, table, Month.parse(month), pa.table(rows))


def test_a_month_is_replaced_and_another_shape_is_left_untouched(database, tmp_path):
    row = {"month": "2025-01", "client_id": 7, "segment": 1, "confidence": 0.5}
    columns = "month text, client_id bigint, segment int, score float"
    address = database.add([row], columns, table="other")["database"]
    with pytest.raises(BanksomError, match=r"lacks confidence; .* has score; .* for client_id"):
        write(tmp_path, address, "other", "2025-01", ["007"])
    assert database.sql("select * from other") == ["2025-01|7|1|0.5"]

    columns = "confidence numeric(5, 4), segment bigint, client_id varchar(9), month char(7)"
    database.sql(f"create table made ({columns})")
    for table in ('"New; table"', "made"):
        for month, clients in (("2025-01", ["1"]), ("2025-02", ["1"]), ("2025-02", ["007", "'"])):
            write(tmp_path, address, table, month, clients)
        found = database.sql(
            f"select month, client_id, segment from {table} where confidence = .25"
        )
        assert sorted(found) == ["2025-01|1|", "2025-02|'|2", "2025-02|007|"]


def test_a_reader_never_sees_half_a_month(postgres, tmp_path, monkeypatch):
    def count():
        return int(postgres.sql("select count(*) from crm.segments")[0])

    def watched(self, table, rows):
        seen.append(count())
        line.most = 0 if len(rows) == 3 else line.most
        append(self, table, rows)
        seen.append(count())

    write(tmp_path, "env:BANK_DB", "crm.segments", "2025-01", ["1", "2"])
    append, seen = PostgreSQL.append, []
    monkeypatch.setattr(PostgreSQL, "append", watched)
    with Line(postgres.port) as line:
        monkeypatch.setenv("BANK_DB", postgres.url(port=line.port))
        write(tmp_path, "env:BANK_DB", "crm.segments", "2025-01", ["1"])
        with pytest.raises(BanksomError, match="connection was cut"):
            write(tmp_path, "env:BANK_DB", "crm.segments", "2025-01", ["1", "2", "3"])
    assert (seen, count()) == ([2, 2, 1], 1)
