"""What makes a large bank quick must not change what is read."""

from datetime import timedelta

import pytest

from banksom.io.reading.table import SAMPLE_ROWS
from banksom.ledger import ingestion
from tests.ledger.bank import as_tuples, changed, load, make_rows, read_back, with_ids, write_csv

ROWS = changed(
    with_ids(make_rows(clients=110, rows_a_month=20)), account_id=lambda row: f"A{row['client_id']}"
)
UNSAMPLED = SAMPLE_ROWS + 100


@pytest.mark.parametrize(
    ("column", "cell", "outcome"),
    [
        ("client_id", " 0007\t", "0007"),
        ("client_id", "1234567.0", "1234567"),
        ("client_id", "NaN", "unreadable"),
        ("client_id", "Total", "skipped"),
        ("account_id", "1.23E+11", "unreadable"),
        ("account_id", "NULL", "no account"),
        ("transaction_id", "N/A", "no id"),
    ],
)
def test_one_untidy_id_outside_the_sample(tmp_path, column, cell, outcome):
    assert len(ROWS) - SAMPLE_ROWS > UNSAMPLED
    rows = [*ROWS]
    rows[UNSAMPLED] = rows[UNSAMPLED] | {column: cell}
    ledger = load(tmp_path, write_csv(tmp_path / "a.csv", rows))

    (extract,) = ledger.extracts
    assert [reject.problem for reject in extract.rejects] == [column] * (outcome == "unreadable")
    if outcome in ("unreadable", "skipped"):
        del rows[UNSAMPLED]
    elif column == "client_id":
        rows[UNSAMPLED]["client_id"] = outcome
    assert read_back(ledger) == as_tuples(rows)
    tallies = extract.tallies.values()
    assert sum(each.rows - each.accounts for each in tallies) == (outcome == "no account")
    assert sum(each.rows - each.ids for each in tallies) == (outcome == "no id")


@pytest.mark.parametrize(("months_apart", "buckets"), [(0, 4), (2, 1)])
def test_files_are_written_once_whether_or_not_they_share_their_months(
    tmp_path, monkeypatch, months_apart, buckets
):
    monkeypatch.setattr("banksom.ledger.buckets.BUCKET_ROWS_PER_GB", 50)  # 200 rows a month
    monkeypatch.setattr(ingestion, "rebucket", lambda *_: pytest.fail("written twice"))
    parts = [
        changed(
            make_rows(clients=9, rows_a_month=20, seed=part),
            client_id=lambda row, part=part: f"{part}-{row['client_id']}",
            timestamp=lambda row, days=30.4 * part * months_apart: (
                row["timestamp"] + timedelta(round(days))
            ),
        )
        for part in range(3)
    ]
    files = [write_csv(tmp_path / f"{number}.csv", rows) for number, rows in enumerate(parts)]
    ledger = load(tmp_path, *files)
    assert ledger.buckets == buckets
    assert read_back(ledger) == as_tuples(row for rows in parts for row in rows)
