"""No mark of a debit or a credit is lost or flipped, and the signs belong to the whole source."""

import random
from decimal import Decimal
from itertools import pairwise

import pytest

from banksom.errors import BanksomError
from banksom.ledger import ingestion
from tests.ledger.bank import as_tuples, changed, in_month, load, make_rows, read_back, write_csv

PLAIN = changed(make_rows(clients=6, months=3), balance=None)
# A card payment that is paid back, and a salary that is taken back.
REVERSALS = [
    PLAIN[-1] | {"amount": Decimal("777.00"), "type": "pos", "dc": "D"},
    PLAIN[-2] | {"amount": Decimal("-888.00"), "type": "other", "dc": "C"},
]
ROWS = changed(PLAIN, dc=lambda row: " C" if row["amount"] > 0 else "D ") + REVERSALS
DIRECTION = {"direction": {"column": "DC", "credit": ["c"], "debit": ["d"]}}
APART = {"columns": {"debit": "out", "credit": "in"}}
OUTFLOW = {"positive": "outflow"}


def is_debit(row):
    return "D" in row["dc"]


def with_signs(rows, debit=1, credit=1):
    """As a bank writes them whose debits and credits usually have these signs."""
    return changed(rows, amount=lambda row: row["amount"] * (-debit if is_debit(row) else credit))


def in_two_columns(rows, unused=""):
    columns = {
        "out": lambda row: row["amount"] if is_debit(row) else unused,
        "in": lambda row: unused if is_debit(row) else row["amount"],
    }
    return changed(rows, **columns, amount=None, dc=None)


def marked(rows, debit, credit):
    def amount(row):
        return (debit if row["amount"] < 0 else credit).format(abs(row["amount"]))

    return changed(rows, amount=amount)


def read(folder, *parts, **source):
    files = [write_csv(folder / f"{number}.csv", rows) for number, rows in enumerate(parts)]
    return read_back(load(folder, *files, **source))


@pytest.mark.parametrize(("debit", "credit"), [(1, 1), (-1, 1), (1, -1), (-1, -1)])
def test_each_side_has_its_usual_sign_and_the_other_is_a_reversal(tmp_path, debit, credit):
    rows = with_signs(ROWS, debit, credit)
    assert read(tmp_path, rows, **DIRECTION) == as_tuples(ROWS)
    unused = "0.00" if debit == credit else ""
    assert read(tmp_path, in_two_columns(rows, unused), **APART) == as_tuples(ROWS)


def test_money_out_as_positive(tmp_path):
    assert read(tmp_path, with_signs(ROWS, 1, -1), **OUTFLOW) == as_tuples(ROWS)


@pytest.mark.parametrize("debit", [1, -1])
def test_reversals_in_files_of_their_own(tmp_path, debit):
    rows = with_signs(ROWS, debit)
    assert read(tmp_path, rows[-2:-1], rows[:-2], rows[-1:], **DIRECTION) == as_tuples(ROWS)
    apart = in_two_columns(rows)
    assert read(tmp_path, apart[:-2], apart[-2:], **APART) == as_tuples(ROWS)


def test_a_file_that_starts_with_thousands_of_reversals(tmp_path):
    rows = [REVERSALS[0]] * 2_100 + [PLAIN[-1] | {"amount": Decimal(-5), "dc": "D"}] * 9_000
    assert read(tmp_path, with_signs(rows), **DIRECTION) == as_tuples(rows)


@pytest.mark.parametrize("seed", range(2))
def test_any_split_into_files_gives_the_same_ledger(tmp_path, seed):
    rng = random.Random(seed)
    rows = ROWS + REVERSALS[:1] * 5
    written = with_signs(rows, rng.choice([1, -1]), rng.choice([1, -1]))
    written.sort(key=lambda row: row["amount"] * rng.randint(1, 9))
    cuts = [0, 3, *sorted(rng.sample(range(4, len(rows) - 3), 2)), len(rows) - 3, None]
    parts = [written[start:end] for start, end in pairwise(cuts)]
    assert read(tmp_path, *parts, **DIRECTION) == as_tuples(rows)


def test_a_new_month_reads_only_its_own_file(tmp_path, monkeypatch):
    rows = with_signs(ROWS, debit=-1)
    parts = [rows[-2:], in_month(rows[:-2], 1, 2), in_month(rows[:-2], 3)]
    read(tmp_path, *parts[:2], **DIRECTION)
    names, read_extract = [], ingestion.read_extract

    def noting(db, table, *arguments, **options):
        names.append(table.name)
        return read_extract(db, table, *arguments, **options)

    monkeypatch.setattr(ingestion, "read_extract", noting)
    assert read(tmp_path, *parts, **DIRECTION) == as_tuples(ROWS)
    assert names == ["2.csv"]


@pytest.mark.parametrize(
    "is_other_system",
    [lambda row: row["timestamp"].month == 3, lambda row: row["client_id"] == "0007"],
    ids=["a month", "a sixth of the clients"],
)
def test_two_conventions_are_refused_until_the_sign_is_set_aside(tmp_path, is_other_system):
    usual = with_signs([row for row in ROWS[:-2] if not is_other_system(row)])
    other = with_signs([row for row in ROWS[:-2] if is_other_system(row)], debit=-1)
    with pytest.raises(BanksomError, match=r"1.csv has \d+ negative debits in 2025.*debit_sign"):
        read(tmp_path, usual, other, **DIRECTION)
    assert read(tmp_path, usual, other, **DIRECTION, debit_sign="either") == as_tuples(PLAIN)


def test_a_sign_that_is_set_holds_against_any_number_of_reversals(tmp_path):
    rows = REVERSALS[:1] * 9
    assert read(tmp_path, with_signs(rows), **DIRECTION, debit_sign="positive") == as_tuples(rows)


MARKS = [
    ("{} DR", "{} CR"),
    ("{}Dr", "{}Cr"),
    ("{:,} Dr.", "{:,} Cr."),
    ("DR {}", "CR {}"),
    ("{}(Dr)", "{} (Cr)"),
    ("{} D", "{}C"),
    ("{} DB", "{} credit"),
    ("{} DR EUR", "EUR {} cr"),
]


@pytest.mark.parametrize(
    "source", [{}, OUTFLOW, DIRECTION, DIRECTION | {"debit_sign": "negative"}], ids=str
)
def test_marks_in_every_form_outrank_the_settings(tmp_path, source):
    rows = [marked([row], *MARKS[i % len(MARKS)])[0] for i, row in enumerate(ROWS * len(MARKS))]
    rows += [marked([row], *mark)[0] for row in REVERSALS for mark in MARKS]
    expected = as_tuples(ROWS * len(MARKS) + REVERSALS * len(MARKS))
    assert read(tmp_path, rows, **source) == expected


def test_marks_with_decimal_commas_and_in_two_columns(tmp_path):
    rows = changed(
        marked(ROWS, "{} Dr.", "{} Cr."), amount=lambda r: r["amount"].replace(".", ",", 1)
    )
    assert read(tmp_path, in_two_columns(rows), **APART) == as_tuples(ROWS)


def test_only_one_side_is_marked(tmp_path):
    credits_marked = marked(PLAIN, "{}", "{} Cr")
    assert read(tmp_path, credits_marked, **OUTFLOW) == as_tuples(PLAIN)
    assert read(tmp_path, marked(PLAIN, "{} Dr", "{}")) == as_tuples(PLAIN)
    assert read(tmp_path, marked(PLAIN, "-{}", "{} Cr")) == as_tuples(PLAIN)
    with pytest.raises(BanksomError, match=r'0.csv marks only its credits.*"outflow"'):
        read(tmp_path, [*credits_marked, PLAIN[0] | {"amount": -1}])


def test_a_currency_is_no_mark_and_a_sign_beside_a_mark_is_unreadable(tmp_path):
    cells = ["5 IDR", "6 SCR", "CRC 7", "8.00 USD", "-9 Cr", "(9) Dr", "9 Cr Dr"]
    path = write_csv(tmp_path / "a.csv", [PLAIN[0] | {"amount": cell} for cell in cells])
    ledger = load(tmp_path, path, **OUTFLOW)
    assert [row[2] for row in read_back(ledger)] == [-8, -7, -6, -5]
    assert [(r.problem, r.rows) for r in ledger.extracts[0].rejects] == [("amount", 3)]


@pytest.mark.parametrize(
    ("parts", "source"),
    [
        ([with_signs(ROWS)], {}),
        ([with_signs(ROWS)], OUTFLOW),
        ([with_signs(ROWS, 1, -1)], {}),
        ([in_month(ROWS, 1, 2), with_signs(in_month(ROWS, 3))], {}),
        ([changed(with_signs(ROWS), dc=lambda row: "" if is_debit(row) else "CR")], OUTFLOW),
    ],
)
def test_a_direction_column_that_the_settings_would_flip_is_refused(tmp_path, parts, source):
    with pytest.raises(BanksomError, match=r"csv, column 'dc' marks rows as .*source.direction"):
        read(tmp_path, *parts, **source)


def test_columns_that_only_look_like_a_direction(tmp_path):
    rows = changed(with_signs(ROWS, 1, -1), dc=None, kind=lambda row: "credit")
    assert read(tmp_path, rows, **OUTFLOW, unused_columns="Kind") == as_tuples(ROWS)
    rows = changed(rows, kind=None, card_type=lambda row: "credit", land=lambda row: "IN")
    assert read(tmp_path, rows, **OUTFLOW) == as_tuples(ROWS)


@pytest.mark.parametrize(
    "source", [{"columns": {"amount": "out"}} | OUTFLOW, {"columns": {"debit": "out"}}]
)
def test_a_credit_column_that_the_settings_leave_out_is_refused(tmp_path, source):
    with pytest.raises(BanksomError, match="credits in the column 'in'"):
        read(tmp_path, in_two_columns(with_signs(ROWS), "0.00"), **source)
