"""Suites as people write them, and their mistakes, which are found without any data."""

import json

import pytest

from banksom.errors import BanksomError
from banksom.suites.gate import rehearse_suites
from banksom.suites.reading import read_suite
from tests.suites.support import BETWEEN, expect, settings_for, write_suite

SOUND = expect(BETWEEN, "amount", min_value=0)


def refusal(folder):
    with pytest.raises(BanksomError) as error:
        rehearse_suites(settings_for(folder))
    return str(error.value)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (expect("colum_values_to_be_between", "amount"), f"Did you mean 'expect_{BETWEEN}'"),
        ({"kwargs": {"column": "amount"}}, "unknown type"),
        ("amount > 0", "it must look like"),
        (SOUND | {"serverity": "warning"}, "Did you mean 'severity'"),
        (SOUND | {"severity": "warn"}, "'critical', 'warning', 'info'"),
        (SOUND | {"mostly": 0.5}, 'inside "kwargs"'),
        (expect(BETWEEN, "amount", minvalue=0), "Did you mean 'min_value'"),
        (expect(BETWEEN, "amount", min_value=0, mostly=95), "mostly: ensure"),
        (expect(BETWEEN, min_value=0), "column: field required"),
        (expect(BETWEEN, "Amount", min_value=0), "no column 'Amount'. Did you mean 'amount'"),
        (expect(BETWEEN, "amount", min_value=0, row_condition="typ == 'a'"), "mean 'type'"),
        (expect(BETWEEN, "amount", min_value=0, row_condition="type == 3"), "do not suit"),
        (expect(BETWEEN, "amount", min_value={"$PARAMETER": "least"}), "suite_parameters"),
        (expect(BETWEEN, "type", min_value=0), "do not suit"),
        (expect("column_mean_to_be_between", "amount"), "cannot fail"),
        (expect("column_values_to_match_regex", "type"), "cannot fail"),
        (expect("column_values_to_match_regex", "type", regex="("), "missing )"),
        (expect("column_values_to_not_be_in_set", "client_id", value_set=[7]), "in quotes"),
        (expect("column_values_to_be_increasing", "timestamp"), "no order"),
        (expect("column_values_to_match_json_schema", "type", json_schema={}), "is refused"),
        (expect("query_results_to_match_comparison", base_query="select 1"), "runs a query"),
        ({"type": "unexpected_rows_expectation", "kwargs": {}}, "runs a query"),
        (expect(BETWEEN, "amount", min_value=0, row_condition="amount.abs() > 1"), "only compare"),
        (expect(BETWEEN, "amount", min_value=0, row_condition="amount > @limit"), "only compare"),
    ],
)
def test_a_mistake_names_the_file_and_the_expectation(tmp_path, entry, words):
    file = write_suite(tmp_path, "ledger", SOUND, entry)
    message = refusal(tmp_path)
    assert message.startswith(f"Mend {file}: expectation 2")
    assert words in message


@pytest.mark.parametrize(
    ("name", "column", "hint"),
    [("features", "Val_CW_L4M", "Val_CW_L"), ("labels", "segmnet", "segment")],
)
def test_later_gates_columns_are_known_at_the_start(tmp_path, name, column, hint):
    write_suite(tmp_path, name, expect(BETWEEN, column, min_value=0))
    assert f"Did you mean '{hint}" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("ledger.json", '{"expectations": [],}', "not valid JSON"),
        ("ledger.json", "", "not valid JSON"),
        ("ledger.json", '{"expectations": [], "expectations": []}', "given twice"),
        ("ledger.json", '{"expectations": []}', "no expectations"),
        ("ledger.json", json.dumps([SOUND]), "no expectations"),
        ("feature.json", json.dumps({"expectations": [SOUND]}), "No gate would run"),
    ],
)
def test_a_file_that_would_check_nothing_is_refused(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    assert name in refusal(tmp_path) and words in refusal(tmp_path)


def test_the_folder_must_hold_a_suite(tmp_path):
    (tmp_path / ".gitkeep").touch()
    assert "is empty" in refusal(tmp_path)
    assert f"Cannot read {tmp_path / 'checks'}" in refusal(tmp_path / "checks")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_suite_that_great_expectations_saved_is_read(tmp_path, encoding):
    import great_expectations as gx
    from great_expectations.expectations.row_conditions import Column

    expectation = gx.expectations.ExpectColumnValuesToBeBetween(
        column="amount",
        max_value={"$PARAMETER": "most"},
        severity="warning",
        row_condition=Column("type").is_in(["fee"]) & Column("balance").is_not_null(),
        notes="Fees are debits",
    )
    suite = gx.ExpectationSuite("ours", [expectation], suite_parameters={"most": 0})
    saved = gx.get_context(mode="ephemeral").suites.add(suite).to_json_dict()
    (tmp_path / "ledger.json").write_text(json.dumps(saved), encoding=encoding)
    rehearse_suites(settings_for(tmp_path))
    [check] = read_suite(tmp_path / "ledger.json").checks
    assert (check.severity, check.kwargs) == ("warning", {"column": "amount", "max_value": 0})
    assert sorted(check.condition_columns) == ["balance", "type"]


def test_the_settings_decide_which_features_there_may_be(tmp_path):
    features = {
        "channels": {"wallet": "wallets"},
        "from_clients": ["products held"],
        "exclude": ["*Loan*", "*Cat_pharmacy*"],
    }
    settings = settings_for(tmp_path, features=features)
    known = ["Val_wallet_L3M", "Cat_fuel_Perc_L6M", "products_held_L12M"]
    write_suite(tmp_path, "features", *(expect(BETWEEN, name, min_value=0) for name in known))
    rehearse_suites(settings)
    for name in ("Num_Loan_L3M", "Val_Cat_pharmacy_L3M", "Val_Cat_fuel"):
        write_suite(tmp_path, "features", expect(BETWEEN, name, min_value=0))
        with pytest.raises(BanksomError, match=f"no column '{name}'"):
            rehearse_suites(settings)
