from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from banksom.errors import BanksomError
from banksom.ledger import load_client_table, require_matching_clients
from banksom.ledger.fetching import SourceFile, side_file
from banksom.months import Month
from banksom.settings import Settings
from banksom.workspace import Workspace
from tests.ledger import bank


def load(tmp_path, text, **source):
    (tmp_path / "clients.csv").write_text(text)
    settings = Settings.model_validate({"source": {"clients": tmp_path / "clients.csv", **source}})
    file = side_file(settings, Workspace(tmp_path), "clients")
    assert load_client_table(
        settings, file, Month.parse("2025-03"), tmp_path / "out.parquet", tmp_path
    )
    return pq.read_table(tmp_path / "out.parquet").to_pydict()


@pytest.mark.parametrize("month", ["2025-0{}", "2025-0{}-28", "20250{}"])
def test_each_client_has_the_latest_row_not_after_the_month(tmp_path, month):
    rows = [
        ("007", 1, "0;1,5;a"),
        ("007", 3, "yes;2,5;b"),
        ("007", 4, "0;9;c"),
        ("8", 5, "1;1;d"),
        ("9", 2, ";;e"),
    ]
    text = 'Customer;Month;Quality Banking;income;"re""gion"\n' + "".join(
        f"{client};{month.format(number)};{rest}\n" for client, number, rest in rows
    )
    assert load(tmp_path, text, columns={"client_id": "customer"}) == {
        "client_id": ["007", "9"],
        "quality_banking": [1, 0],
        "income": [2.5, None],
        're"gion': ["b", "e"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("client_id,age\nK1,30\nK1,30\nK1,31\n", "line 4 differs from an earlier row"),
        ("client_id,quality_banking\nK1,1\nK2,2\n", "line 3, column 'quality_banking'"),
        ("client_id,month\nK1,2025-01\nK1,soon\n", "line 3, column 'month'"),
        ("client_id,age\nK1,30\n1.23E+11,31\n", "line 3, column 'client_id' has lost digits"),
        ("who,age\nK1,30\n", "no column 'client_id'"),
    ],
)
def test_faults_name_the_line_and_not_the_client(tmp_path, text, message):
    with pytest.raises(BanksomError, match=message) as caught:
        load(tmp_path, text)
    assert "K1" not in str(caught.value)


def test_without_a_client_table(tmp_path):
    assert not load_client_table(
        Settings(), None, Month.parse("2025-03"), tmp_path / "out", tmp_path
    )


IDS = [f"{number:05}" for number in range(100, 160)] + [f"AB{number}" for number in range(100, 140)]


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    """100 clients in March, and in February also the client 100, who is not 00100."""
    rows = [("100", "2025-02-01"), *((client, "2025-03-01") for client in IDS)]
    rows = [{"client_id": c, "account_id": f"9{c}", "timestamp": t, "amount": -1} for c, t in rows]
    folder = tmp_path_factory.mktemp("ledger")
    return bank.load(folder, bank.write_csv(folder / "a.csv", rows))


def match(tmp_path, ledger, ids, month="2025-01"):
    load(tmp_path, "client_id,month\n" + "".join(f'"{client}",{month}\n' for client in ids))
    settings = Settings.model_validate({"source": {"clients": "clients.csv"}})
    table = tmp_path / "out.parquet"
    ledger = replace(ledger, client_file=SourceFile(table, "clients.csv", ""))
    require_matching_clients(settings, ledger, Month.parse("2025-03"), table, tmp_path)
    return len({*pq.read_table(table)["client_id"].to_pylist()} & {*IDS})


@pytest.mark.parametrize(
    ("ids", "matched"),
    [
        ([f"{client}.0" if client.isdigit() else f" {client} " for client in IDS], 100),
        (IDS[:5], 5),
        ([*IDS[10:], *range(5000, 9000)], 90),
        (["100", *IDS[1:]], 99),
    ],
    ids=["floats and padding", "a few clients", "many more clients", "another client"],
)
def test_tables_that_match(tmp_path, ledger, ids, matched):
    assert match(tmp_path, ledger, ids) == matched


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([client.lstrip("0") for client in IDS], "59 client.* differ in leading zeros"),
        ([*IDS[:-3], *map(str.lower, IDS[-3:])], "3 client.* upper and lower case"),
        ([*IDS[:-1], "AB-139"], "1 client.* spaces, punctuation"),
        ([f"9{client}" for client in IDS], "0 of the 100 clients .* account ids"),
        ([*IDS[:9], *(f"K{client}" for client in IDS[9:])], "9 of the 100 clients .* a prefix"),
        (IDS[:1], "only 1 row"),
    ],
)
def test_a_table_that_does_not_match_is_refused_with_the_cause(tmp_path, ledger, ids, message):
    with pytest.raises(BanksomError, match=f"clients.csv .*{message}") as caught:
        match(tmp_path, ledger, ids)
    assert not any(client in str(caught.value) for client in IDS)


def test_a_table_that_starts_after_the_month_is_refused(tmp_path, ledger):
    with pytest.raises(BanksomError, match="no row for 2025-03 or earlier"):
        match(tmp_path, ledger, IDS, month="2025-04")
