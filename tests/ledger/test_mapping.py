"""Columns, signs and rules."""

from collections import Counter
from decimal import Decimal

import pytest
from pydantic import ValidationError

from banksom.ledger import ingest
from banksom.ledger.gate import count_rows
from banksom.months import Month
from banksom.settings import Settings, load_settings
from banksom.workspace import Workspace
from tests.ledger.bank import as_tuples, changed, load, make_rows, read_back, write_csv

ROWS = make_rows()
FEBRUARY = Month.parse("2025-02")
DIRECTION = {"direction": {"column": "DC", "credit": ["c"], "debit": ["d"]}}


def test_debits_only_without_types_or_balances(tmp_path):
    debits = changed([row for row in ROWS if row["amount"] < 0], type=None, balance=None)
    path = write_csv(tmp_path / "a.csv", changed(debits, amount=lambda row: -row["amount"]))
    ledger = load(tmp_path, path, positive="outflow")
    assert read_back(ledger) == as_tuples(debits)
    assert ledger.inputs(FEBRUARY) == set()


def test_the_first_rule_that_matches_wins_and_the_rest_are_counted(tmp_path):
    cells = [("X", "ATM fee"), ("x ", "coffee"), ("o'x", ""), ("", "a.b"), ("pos", "aXb")]
    rows = [ROWS[0] | {"amount": -i, "type": c, "text": t} for i, (c, t) in enumerate(cells)]
    rules = [
        {"type": "", "when": {"type": ["x"]}},
        {"type": "fee", "when": {"type": ["x"]}, "contains": {"text": ["FEE"]}},
        {"type": "cw", "when": {"Type": ["x", "O'X"]}},
        {"type": "so", "contains": {"text": ["a.b"]}},
    ]
    ledger = load(tmp_path, write_csv(tmp_path / "a.csv", rows), rules=rules)
    assert [row[3] for row in read_back(ledger)][::-1] == ["fee", "cw", "cw", "so", "other"]
    assert count_rows(ledger, FEBRUARY)["unmatched"] == 1


def test_an_event_needs_no_amount_and_a_row_needs_no_balance(tmp_path):
    event = ROWS[0] | {"amount": "", "type": "insuf_funds", "balance": "n/a"}
    found = read_back(load(tmp_path, write_csv(tmp_path / "a.csv", [event])))
    assert [row[2:] for row in found] == [(Decimal(0), "insuf_funds", None)]


@pytest.mark.parametrize(
    "source",
    [
        {"rules": [{"type": "cash"}]},
        {"rules": [{"type": "cw", "contains": {"text": [""]}}]},
        {"timezone": "Mars/Olympus"},
        {"encoding": "klingon"},
        {"positive": "outflow"} | DIRECTION,
        {"debit_sign": "negative"},
        {"direction": {"column": "d", "credit": ["a"], "debit": ["A"]}},
        {"columns": {"amount": "a", "debit": "b"}},
    ],
)
def test_settings_that_cannot_be_meant(source):
    with pytest.raises(ValidationError):
        Settings.model_validate({"source": source})


def test_berka(tmp_path, public_data):
    ledger = ingest(load_settings(public_data / "berka/banksom.toml"), Workspace(tmp_path))
    rows = read_back(ledger)
    assert str(ledger.last_complete_month()) == "1994-02"
    assert len({row[0] for row in rows}) == 1197
    # Counted from the file's codes with pandas.
    assert Counter(row[3] for row in rows) == {
        "interest": 8305,
        "fee": 4618,
        "cw": 12779,
        "do": 3575,
        "so": 1618,
        "other": 12050,
    }
