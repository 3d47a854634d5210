"""A table as the files that `init` studies."""

from pathlib import Path

from banksom.io.database import connect
from banksom.io.reading.formats import open_table
from banksom.io.reading.layout import column_key
from banksom.io.remote.connection import open_database
from banksom.io.remote.dialects import Access
from banksom.io.remote.tables import RemoteTable
from banksom.ledger.fetching import SourceFile, transaction_files
from banksom.onboarding.columns import SAMPLED_ROWS, guess_columns
from banksom.settings import Settings
from banksom.workspace import Workspace


def table_as_files(place: dict[str, str], folder: Path, workspace: Workspace) -> list[SourceFile]:
    """The first rows show which column has the dates, and then the months can be fetched."""
    settings = Settings.model_validate({"source": place}, context={"folder": folder})
    source, scratch, first = settings.source, workspace.scratch, workspace.scratch / "first.parquet"
    assert source.database
    with open_database(source.database, Access(settings.resources, scratch)) as database:
        rows = RemoteTable(database, source, "source.query")
        rows.copy(first, most_rows=SAMPLED_ROWS)
    with (
        connect(settings.resources, scratch) as db,
        open_table(db, first, source, name=rows.name, scratch=scratch) as table,
    ):
        if not table.rows:
            raise rows.empty_error()
        names = guess_columns(db, table, {*map(column_key, table.header)}).names
    dated = place | {"columns": {"timestamp": names["timestamp"]}}
    settings = Settings.model_validate({"source": dated}, context={"folder": folder})
    return transaction_files(settings, workspace)
