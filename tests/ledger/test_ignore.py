"""Rows that were never booked are left out by a rule, or else stop the run."""

import pytest

from banksom.ledger.gate import count_rows
from banksom.months import Month
from tests.ledger.bank import as_tuples, changed, load, make_rows, read_back, write_csv

ROWS = make_rows()
BOOKED = changed(ROWS, status=lambda _: "BOOKED")
PENDING = BOOKED[3] | {"type": "pos", "balance": "", "status": "Pending"}
IGNORE = {"type": "ignore", "when": {"status": ["PENDING", "REVERTED", "DECLINED"]}}


def read(folder, rows, **source):
    return load(folder, write_csv(folder / "a.csv", rows), **source)


def faults(ledger):
    return [(r.problem, r.column, r.rows, r.first_line) for r in ledger.extracts[0].rejects]


def test_ignored_rows_are_counted_and_need_not_be_readable(tmp_path):
    unbooked = [
        PENDING,
        PENDING | {"timestamp": ""},
        PENDING | {"amount": "", "status": "REVERTED"},
    ]
    ledger = read(tmp_path, BOOKED + unbooked, rules=[IGNORE])
    assert read_back(ledger) == as_tuples(ROWS)  # with the file's own types
    counts = count_rows(ledger, Month.parse("2025-02"))
    assert (counts["read"], counts["used"], counts["excluded"]) == (39, 36, {"ignored": 3})


def test_a_pending_row_may_share_its_id_with_the_booked_one(tmp_path):
    rows = [row | {"transaction_id": "T1"} for row in (BOOKED[3], PENDING)]
    assert read_back(read(tmp_path, rows, rules=[IGNORE])) == as_tuples(rows[:1])


def test_only_an_exception_outranks_a_later_ignore(tmp_path):
    cells = [("pos", "PENDING"), ("nsf", "DECLINED"), ("fee", "REVERTED"), ("pos", ""), ("x", "")]
    rows = [ROWS[0] | {"amount": i, "type": t, "status": s} for i, (t, s) in enumerate(cells)]
    rules = [
        {"type": "pos", "when": {"type": "pos"}},
        {"type": "insuf_funds", "when": {"type": "nsf"}},
        {"type": "fee", "when": {"type": "fee", "Status": "reverted"}},
        IGNORE,
        {"type": "ignore"},
    ]
    found = read_back(read(tmp_path, rows, rules=rules))
    assert [row[2:4] for row in found] == [(1, "insuf_funds"), (2, "fee"), (3, "pos")]


def test_an_ignored_total_hides_no_unreadable_row(tmp_path):
    total = dict.fromkeys(BOOKED[0], "") | {"client_id": "Total", "amount": 5}
    rows = [BOOKED[0] | {"amount": "x"}, *BOOKED, total]
    ledger = read(tmp_path, rows, rules=[{"type": "ignore", "when": {"status": ""}}])
    assert faults(ledger) == [("amount", "amount", 1, 2)]


@pytest.mark.parametrize(
    ("header", "booked", "unbooked"),
    [
        ("status", "BOOKED", "PENDING"),
        ("State", "COMPLETED", "reverted"),
        ("bookingStatus", "BOOK", "PDNG"),
        ("TXN_STATUS_CODE", "OK", "AUTH_DECLINED"),
        ("is_pending", "false", "True"),
    ],
)
def test_an_unbooked_row_that_no_rule_covers_is_a_fault(tmp_path, header, booked, unbooked):
    rows = [row | {header: unbooked if row is ROWS[3] else booked} for row in ROWS]
    assert faults(read(tmp_path, rows)) == [("status", header, 1, 5)]


def test_a_status_that_is_new_to_the_rule_is_a_fault(tmp_path):
    rows = [PENDING, PENDING | {"status": "Cancelled"}, *BOOKED]
    assert faults(read(tmp_path, rows, rules=[IGNORE])) == [("status", "status", 1, 3)]


def test_statuses_that_stop_nothing(tmp_path):
    event = BOOKED[0] | {"type": "insuf_funds", "amount": 0, "status": "DECLINED"}
    rows = changed([*BOOKED, event], account_status=lambda _: "cancelled", state=lambda _: "NSW")
    assert read_back(read(tmp_path, rows)) == as_tuples(rows)
    rows = changed(ROWS, status=lambda _: "pending")
    assert read_back(read(tmp_path, rows, unused_columns=["status"])) == as_tuples(ROWS)
