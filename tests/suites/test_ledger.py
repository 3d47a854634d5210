"""Each month of the window is a batch, and is judged once."""

from decimal import Decimal
from traceback import format_exception

import pytest

from banksom.errors import BanksomError, GateError
from banksom.months import Month
from banksom.suites import batches
from banksom.suites.gate import pass_ledger_suite
from tests.ledger.bank import changed, load, make_rows, write_csv
from tests.suites.support import BETWEEN, expect, settings_for, write_suite

THREE_MONTHS = {"eligibility": {"months": 3}, "features": {"horizons": [3]}}
LIMIT = expect(BETWEEN, "amount", max_value=10_000)


@pytest.fixture
def gate(tmp_path):
    def run(rows, month, *expectations, name="ledger"):
        write_suite(tmp_path / "checks", name, *expectations)
        ledger = load(tmp_path, write_csv(tmp_path / "bank.csv", rows))
        settings = settings_for(tmp_path / "checks", **THREE_MONTHS)
        scratch = tmp_path / "workspace" / "scratch"
        return pass_ledger_suite(settings, ledger, Month.parse(month), scratch)["ledger.json"]

    return run


def with_large_credit(rows, month):
    first = next(row for row in rows if row["timestamp"].month == month)
    return [row | {"amount": Decimal(50_000)} if row is first else row for row in rows]


def test_a_row_in_any_month_of_the_window_stops_the_run(gate):
    rows = with_large_credit(make_rows(months=5), 2)
    for _ in range(2):  # the second time from the cache
        with pytest.raises(GateError) as error:
            gate(rows, "2025-04", LIMIT | {"meta": {"remedy": "Ask the data team."}})
        assert str(error.value).splitlines() == [
            "The ledger gate failed for 2025-04 in your suite ledger.json, "
            "so nothing was published.",
            f"- expectation 1, expect_{BETWEEN} on amount: broken in 2025-02 (1 of 18 rows). "
            "Ask the data team.",
        ]
    assert gate(rows, "2025-05", LIMIT).expectations[0].checked == 3 * 18
    assert gate(rows, "2025-01", LIMIT).expectations[0].checked == 18


def test_only_new_rows_or_a_new_suite_are_judged(gate, monkeypatch):
    read, original = [], batches.ledger_month

    def spy(db, ledger, month):
        read.append(str(month))
        return original(db, ledger, month)

    def months_read(*arguments):
        read.clear()
        gate(*arguments)
        return read

    monkeypatch.setattr(batches, "ledger_month", spy)
    rows, warning = make_rows(months=4), LIMIT | {"severity": "warning"}
    assert len(months_read(rows, "2025-03", warning)) == 3
    assert months_read(rows, "2025-04", warning) == ["2025-04"]
    assert months_read(with_large_credit(rows, 2), "2025-04", warning) == ["2025-02"]
    assert (
        len(months_read(with_large_credit(rows, 2), "2025-04", LIMIT | {"severity": "info"})) == 3
    )


def test_a_changed_category_is_judged_again(gate):
    known = expect("column_values_to_be_in_set", "category", "warning", value_set=["Fuel"])
    for category, failed in (("Fuel", 0), ("Bets", 18)):
        rows = [row | {"category": category} for row in make_rows(months=1)]
        assert gate(rows, "2025-01", known).expectations[0].failed == failed


def test_a_batch_spans_the_buckets(gate, monkeypatch):
    monkeypatch.setattr("banksom.ledger.buckets.BUCKET_ROWS_PER_GB", 4)
    clients = expect("column_unique_value_count_to_be_between", "client_id", "info", max_value=7)
    rows = expect("table_row_count_to_equal", value=48)
    passed = gate(make_rows(clients=8, months=1), "2025-01", rows, clients)
    assert [v.finding for v in passed.warnings] == ["2025-01 (8 distinct values in 48 rows)"]


@pytest.mark.parametrize("column", ["balance", "account_id", "category"])
def test_a_column_that_the_extracts_lack_does_not_pass(gate, column):
    rows = changed(make_rows(), balance=None)
    with pytest.raises(BanksomError, match=f"ledger.json.*no column '{column}'. The extracts"):
        gate(rows, "2025-02", expect("column_values_to_be_unique", column))


def test_a_feature_that_cannot_be_made_is_refused_before_the_partials(gate):
    rows, check = (
        changed(make_rows(), balance=None),
        expect(BETWEEN, "Avg_Dep_Bal_L3M", min_value=0),
    )
    with pytest.raises(BanksomError, match=r"features\.json.*The extracts lack"):
        gate(rows, "2025-02", check, name="features")


@pytest.mark.parametrize(
    "check",
    [
        expect(BETWEEN, "amount", "warning", min_value=0, row_condition="client_id == 5"),
        expect("column_median_to_be_between", "client_id", "warning", min_value=0),
    ],
    ids=["in DuckDB", "in pandas"],
)
def test_an_exception_on_real_rows_stops_the_run_and_quotes_none(gate, check, caplog, capfd):
    rows = changed(make_rows(), client_id=lambda row: "MARKER" + row["client_id"])
    with pytest.raises(BanksomError, match=r"ledger\.json: expectation 1.*do not suit") as error:
        gate(rows, "2025-02", check)
    assert "MARKER" not in "".join(
        [*format_exception(error.value), caplog.text, *capfd.readouterr()]
    )
