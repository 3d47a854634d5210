"""No client's id reaches the report or profiles.csv through a rule or another client's row."""

import numpy as np
import pandas as pd
import pytest

from banksom.profiles.client_ids import ClientIds
from banksom.profiles.client_table import profile_client_table
from banksom.report.shown_settings import without_client_ids
from banksom.settings import Settings

RANDOM = np.random.default_rng(0)


@pytest.fixture
def labels(tmp_path):
    def write(ids):
        table = pd.DataFrame({"client_id": ids, "segment": 1 + np.arange(len(ids)) % 2})
        table.to_parquet(tmp_path / "labels.parquet")
        return tmp_path / "labels.parquet"

    return write


@pytest.mark.parametrize(
    ("test", "column", "value"),
    [
        ("when", "Customer_No", "X1"),
        ("when", " customer no", "X1"),
        ("contains", "Customer-No", "X"),
        ("when", "Account ID", "saver"),
        ("when", "counterparty", "c12"),
        ("when", "counterparty", "NL91ABNA0417164300"),
        ("contains", "text", "to A-77"),
        ("contains", "text", "rent JSMITH"),
    ],
)
def test_an_id_in_a_rule_is_masked_and_a_code_is_not(labels, test, column, value):
    codes = {"type": "pos", "when": {"mcc": ["5411"], "code": ["TRF"]}, "contains": {"a": ["ATM"]}}
    rules = [{"type": "own_transfer", test: {column: [value]}}, codes]
    source = {"columns": {"client_id": "Customer No"}, "rules": rules}
    settings = Settings.model_validate({"source": source}).model_dump(mode="json", by_alias=True)
    shown = without_client_ids(settings, ClientIds(labels(["C12", "jsmith", "5411"])))
    masked, kept = shown["source"]["rules"]
    assert masked[test] == {column: ["(not shown)"]}
    assert {key: kept[key] for key in codes} == codes


@pytest.mark.parametrize(
    ("ids", "name", "respell"),
    [
        ([f"C{n:07}" for n in range(300)], "other", str),
        ([f"C{n:07}" for n in range(300)], "other", str.lower),
        ([f"ab-{n}-cd" for n in range(300)], "note", "Referred by {}.".format),
        ([f"{n:09}" for n in range(51000, 51300)], "other", float),
        ([str(n) for n in range(1000, 9000, 7)][:300], "other", float),
        ([str(n) for n in range(1, 301)], "Referred by", float),
    ],
)
@pytest.mark.parametrize("referrers", [4, 25])
def test_a_column_of_other_clients_ids_is_not_profiled(
    labels, tmp_path, ids, name, respell, referrers
):
    columns = {
        name: [respell(ids[20 + 9 * (n % referrers)]) for n in range(300)],
        "age": RANDOM.integers(18, 90, 300),
        "children": RANDOM.integers(0, 4, 300),
        "band": RANDOM.choice(["18 to 25", "26-65"], 300),
    }
    pd.DataFrame({"client_id": ids, **columns}).to_parquet(tmp_path / "table.parquet")
    sizes = {1: 150, 2: 150}
    rows, skipped = profile_client_table(Settings(), tmp_path / "table.parquet", labels(ids), sizes)
    assert skipped == [name]
    assert {row["feature"] for row in rows} == {"age", "children", "band"}
