import shutil

import pandas as pd
import pytest
from typer.testing import CliRunner

from banksom.cli import app
from banksom.months import Month
from banksom.operations.origin import Origin
from banksom.settings import Settings
from banksom.workspace import Workspace
from tests.commands import CHECKOUT

ODD_IDS = ["007", "12345678901234567890", "=1+1", "@SUM(A1)", "12E3", "Zoë", "<r>x</r>"]
SECTIONS = {
    "eligibility": {"months": 5},
    "features": {"horizons": [5]},
    "sampling": {"fractions": [1]},
    "model": {"recipe": "mixture", "k": 4, "k_range": [2, 2]},
    "report": {"names": {"1": "=Savers"}, "currency": "R"},
}


@pytest.fixture
def command():
    """Runs one in this process, and gives what it printed."""

    def run(*arguments):
        done = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    return run


@pytest.fixture
def released(tmp_path):
    """A workspace of release 0.1.0, without its features and profiles."""
    stored = CHECKOUT / "tests/operations/format-1"
    return shutil.copytree(stored, tmp_path / "released", symlinks=True)


@pytest.fixture(scope="session")
def rows(small_bank):
    """The small bank's, where `joiner` came in March and `leaver` went after April."""
    rows = pd.concat(map(pd.read_parquet, small_bank.transactions))
    busiest = rows["client_id"].value_counts().index[:9]
    names = dict(zip(busiest, ["joiner", "leaver", *ODD_IDS], strict=True))
    ids, month = rows["client_id"].replace(names), rows["timestamp"].dt.month
    is_hidden = ((ids == "joiner") & (month < 3)) | ((ids == "leaver") & (month > 4))
    return rows.assign(client_id=ids)[~is_hidden]


@pytest.fixture(scope="session")
def two_months(made_once, prefect_server, rows):
    """The workspace in which runs have published May and June of those rows."""
    from banksom.flows.segmentation import segment_clients

    def make(folder):
        rows.to_parquet(folder / "rows.parquet", index=False)
        settings = Settings(source={"files": [folder / "rows.parquet"]}, **SECTIONS)
        workspace = Workspace(folder / "workspace")
        for month in ("2025-05", "2025-06"):
            segment_clients(settings, workspace, Month.parse(month))
        Origin().save(workspace)
        return workspace.root

    return made_once("two-months", make)
