"""Which month a run chooses, whatever dates a few rows carry."""

from datetime import datetime

import pytest
from typer.testing import CliRunner

from banksom.cli import app
from tests.ledger.bank import in_month, load, make_rows, write_csv

ROWS = make_rows(clients=60, months=4, rows_a_month=20)
TO_MARCH = in_month(ROWS, 1, 2, 3)


def until(day):
    return [row for row in ROWS if row["timestamp"] < datetime(2025, 4, day + 1)]


def dated(*day, count=1):
    return [row | {"timestamp": datetime(*day)} for row in ROWS[:count]]


def regular(clients, *days):
    """Each client has a row on these days of January to March."""
    return [
        ROWS[0] | {"client_id": client, "timestamp": datetime(2025, month, day)}
        for client in range(clients)
        for month in (1, 2, 3)
        for day in days
    ]


TINY = regular(2, 1, 3, 8, 14, 20, 28)
TINY_APRIL = [row | {"timestamp": row["timestamp"].replace(month=4)} for row in in_month(TINY, 1)]
CHOSEN = {
    "whole": (ROWS, "2025-04"),
    "cut before the final days": (until(26), "2025-03"),
    "cut, with one scheduled row": (until(21) + dated(2025, 4, 28), "2025-03"),
    "cut late, with a few": (until(26) + dated(2025, 4, 30, count=5), "2025-03"),
    "only scheduled rows": (TO_MARCH + dated(2025, 4, 30, count=40), "2025-03"),
    "a year of scheduled rows": (
        ROWS + [row for month in range(5, 13) for row in dated(2025, month, 28, count=9)],
        "2025-04",
    ),
    "a wrong year": (ROWS + dated(2062, 3, 31), "2025-04"),
    "cut, and a wrong year": (until(21) + dated(2062, 3, 31), "2025-03"),
    "a row long ago": (dated(1970, 1, 1) + ROWS, "2025-04"),
    "a month is missing": (in_month(ROWS, 1, 2, 4), "2025-04"),
    "most clients are missing": (
        TO_MARCH + [row for row in in_month(ROWS, 4) if row["client_id"] < "0019"],
        "2025-04",
    ),
    "one busy client": (ROWS + dated(2025, 3, 2) * 20_000 + dated(2025, 4, 2) * 9000, "2025-04"),
    "one busy client long ago": (dated(2020, 3, 2) * 20_000 + ROWS, "2025-04"),
    "tiny": (TINY + TINY_APRIL, "2025-04"),
    "tiny and cut, with one scheduled row": (
        TINY + [row for row in TINY_APRIL if row["timestamp"].day < 28] + dated(2025, 4, 30),
        "2025-03",
    ),
}


@pytest.mark.parametrize("name", CHOSEN)
def test_the_last_complete_month(tmp_path, name):
    rows, month = CHOSEN[name]
    assert str(load(tmp_path, write_csv(tmp_path / "a.csv", rows)).last_complete_month()) == month


def test_check_lists_no_month_between_a_stray_row_and_the_rest(tmp_path):
    write_csv(tmp_path / "a.csv", dated(1970, 1, 1) + ROWS + dated(2062, 3, 31))
    config = tmp_path / "banksom.toml"
    config.write_text("[eligibility]\nmonths = 4\n[features]\nhorizons = [4]\n")
    result = CliRunner().invoke(app, ["check", str(tmp_path / "a.csv"), "--config", str(config)])
    output = result.output
    assert result.exit_code == 0, output
    assert output.startswith("As of 2025-04") and "1970-01" in output and "1970-02" not in output
