from banksom.io.database import connect
from banksom.io.reading.formats import open_table
from banksom.settings.resources import Resources
from banksom.settings.source import FileFormat


def select(path, expression):
    """The value in each row of the SQL that `expression` makes for the opened table."""
    with connect(Resources()) as db, open_table(db, path, FileFormat()) as table:
        rows = db.connection.execute(f"select {expression(table)} from cells").fetchall()
    return [value for (value,) in rows]
