"""No quote mark makes a row vanish, or makes one up."""

import csv
import io
import random

import pytest

from banksom.errors import BanksomError
from banksom.io.reading import plain_text
from banksom.io.reading.quotes import Quoting
from tests.ledger.bank import as_tuples, changed, load, make_rows, write_csv
from tests.reading.support import read_whole, select

ROWS = make_rows()
CLEAN = (as_tuples(ROWS), {})


def with_notes(folder, notes, delimiter="|", at=5):
    """Each note goes in as it is, on the line that is its key."""
    lines = [list(ROWS[0]), *([*map(str, row.values())] for row in ROWS)]
    for number, cells in enumerate(lines, 1):
        cells.insert(at, notes.get(number, "note"))
    (folder / "t.csv").write_text("".join(delimiter.join(cells) + "\n" for cells in lines))
    return folder / "t.csv"


@pytest.mark.parametrize(("at", "last"), [(5, 21), (5, 6), (0, 37), (2, 21)])
def test_two_stray_quotes_are_refused_by_line_and_read_with_the_setting(tmp_path, at, last):
    path = with_notes(tmp_path, {5: '"Corner Caf', last: 'Shop"'}, at=at)
    with pytest.raises(BanksomError, match=rf't.csv, line 5 .* line {last},.*quotes to "none"'):
        load(tmp_path, path, unreadable_tolerance=0.5)
    assert read_whole(tmp_path, path, quotes="none") == CLEAN


@pytest.mark.parametrize(
    "notes",
    [
        {2: '"Corner'},
        {37: '"'},
        {5: '"Corner', 21: '"Shop'},
        {5: '"Corner', 21: '"a, b"'},
        {5: '5" nail', 21: '7"'},
        {5: '"Corner" Cafe', 6: '"The "Old" Inn, Leeds"'},
    ],
    ids=str,
)
def test_stray_quotes_that_have_one_reading(tmp_path, notes):
    assert read_whole(tmp_path, with_notes(tmp_path, notes, ",")) == CLEAN


@pytest.mark.parametrize("at", [0, 2, 5])
def test_cells_of_several_lines_stay_one_row(tmp_path, at):
    notes = {
        3: '"a\n\nb ""c"""',
        9: '"To:\nFlat 1,High St,Old Town,Leeds,Yorks,UK\n"',
        37: '"a\nb"',
    }
    path = with_notes(tmp_path, notes, ",", at)
    path.write_text(path.read_text().rstrip())
    assert read_whole(tmp_path, path) == CLEAN
    assert load(tmp_path, path).extracts[0].cut_off_at is None


def test_a_row_typed_into_a_cell_is_no_transaction(tmp_path):
    path = with_notes(tmp_path, {5: '"rent\n0007|2025-01-05|900|other|1|x"'})
    with pytest.raises(BanksomError, match='set it to "doubled"'):
        load(tmp_path, path)
    assert read_whole(tmp_path, path, quotes="doubled") == CLEAN


def test_a_broken_row_keeps_its_line_and_takes_no_other_with_it(tmp_path):
    path = with_notes(tmp_path, {3: '"two\nlines"', 5: '"one|too many', 21: '"x'})
    assert read_whole(tmp_path, path) == (as_tuples(ROWS[:3] + ROWS[4:]), {"columns": 1})
    assert load(tmp_path, path).extracts[0].rejects[0].first_line == 6


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_NONE])
def test_backslash_escapes(tmp_path, quoting):
    notes = [
        'say "hi", please',
        'a",b',
        '5"',
        "C:\\",
        '"',
        'two\n"lines"' if quoting == csv.QUOTE_ALL else ",",
    ]
    rows = changed(ROWS, note=lambda row: notes[ROWS.index(row) % 6])
    path = write_csv(tmp_path / "t.csv", rows, doublequote=False, escapechar="\\", quoting=quoting)
    assert read_whole(tmp_path, path, quotes="backslash") == CLEAN
    assert select(path, lambda table: "c5")[:2] == notes[:2]


def test_a_file_that_ends_inside_a_quoted_cell_is_cut_off(tmp_path):
    path = write_csv(tmp_path / "t.csv", ROWS, quoting=csv.QUOTE_ALL)
    path.write_text(path.read_text()[:-3])
    assert load(tmp_path, path).extracts[0].cut_off_at == 37


@pytest.mark.parametrize("delimiter", ",;\t|¦^")
def test_rewriting_keeps_what_a_csv_writer_wrote(tmp_path, monkeypatch, delimiter):
    monkeypatch.setattr(plain_text, "MAX_LINE_BYTES", 100)  # so that cells span blocks
    rng = random.Random(delimiter)
    letters = ["a", "é", '"', "\n", "\\", delimiter]
    rows = [
        [f"x{''.join(rng.choices(letters, k=rng.randrange(6)))}" for _ in "abc"] for _ in range(500)
    ]
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)
    blocks = plain_text.read_blocks(tmp_path / "t.csv", "t.csv")
    text = "".join(Quoting("t.csv", delimiter, 3, "doubled").rewrite(blocks))
    found = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if row]
    assert found == [[cell.replace("\n", " ") for cell in row] for row in rows]
    assert text.count("\n") == (tmp_path / "t.csv").read_text().count("\n")


def test_rows_above_the_header_are_not_taken_for_a_title(tmp_path):
    path = write_csv(tmp_path / "t.csv", ROWS)
    header, *lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([*lines[:3], header, *lines[3:]]))
    with pytest.raises(BanksomError, match="line 1 looks like a row of data"):
        load(tmp_path, path)
    path.write_text("".join(["Account,7,2025-01-01\n\n", header, *lines]))
    assert read_whole(tmp_path, path) == (CLEAN[0], {"title": 1})


def test_a_second_header_in_another_order_is_not_passed_over(tmp_path):
    path = write_csv(tmp_path / "t.csv", ROWS)
    path.write_text(
        path.read_text() + "client_id,timestamp,balance,type,amount\n7,2025-01-01,9,pos,-1\n"
    )
    assert read_whole(tmp_path, path)[1] == {"timestamp": 1}


def test_the_count_of_lines_exposes_a_reader_that_swallows_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(Quoting, "is_plain", lambda *_: True)
    (extract,) = load(tmp_path, with_notes(tmp_path, {5: '"Corner Caf', 21: 'Shop"'})).extracts
    stored = sum(tally.rows for tally in extract.tallies.values())
    assert (extract.rows, stored, extract.skipped, extract.rejects) == (36, 20, {}, ())
