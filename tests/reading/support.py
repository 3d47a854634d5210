from collections import Counter

from banksom.io.database import connect
from banksom.io.reading.formats import open_table
from banksom.settings.resources import Resources
from banksom.settings.source import FileFormat
from tests.ledger.bank import load, read_back


def select(path, expression):
    """The value in each row of the SQL that `expression` makes for the opened table."""
    with connect(Resources()) as db, open_table(db, path, FileFormat()) as table:
        rows = db.connection.execute(f"select {expression(table)} from cells").fetchall()
    return [value for (value,) in rows]


def read_whole(folder, *files, **source):
    """The rows and what was skipped, once it is clear that every row of the files is counted."""
    ledger = load(folder, *files, **source)
    rows, skipped = read_back(ledger), Counter()
    for extract in ledger.extracts:
        skipped.update(extract.skipped)
        for reject in extract.rejects:
            skipped[reject.problem] += reject.rows
    assert sum(extract.rows for extract in ledger.extracts) == len(rows) + skipped.total()
    return rows, skipped
