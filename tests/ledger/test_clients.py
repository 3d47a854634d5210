import pyarrow.parquet as pq
import pytest

from banksom.errors import BanksomError
from banksom.ledger import load_client_table
from banksom.months import Month
from banksom.settings import Settings


def load(tmp_path, text, **source):
    (tmp_path / "clients.csv").write_text(text)
    settings = Settings.model_validate({"source": {"clients": tmp_path / "clients.csv", **source}})
    assert load_client_table(settings, Month.parse("2025-03"), tmp_path / "out.parquet", tmp_path)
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
        ("who,age\nK1,30\n", "no column 'client_id'"),
    ],
)
def test_faults_name_the_line_and_not_the_client(tmp_path, text, message):
    with pytest.raises(BanksomError, match=message) as caught:
        load(tmp_path, text)
    assert "K1" not in str(caught.value)


def test_without_a_client_table(tmp_path):
    assert not load_client_table(Settings(), Month.parse("2025-03"), tmp_path / "out", tmp_path)
