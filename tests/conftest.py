from pathlib import Path

import pytest

from banksom.months import Month
from banksom.run import Run
from banksom.settings import Settings
from banksom.workspace import Workspace

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which have no licence to be copied into the project."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the public data sets are not beside the checkout")
    return SHARED / "data"


@pytest.fixture
def make_run(tmp_path):
    """Build a run in a fresh workspace, to call stages without Prefect."""

    def make(month="2025-12", **sections):
        workspace = Workspace(tmp_path / "workspace")
        workspace.create()
        folder = workspace.scratch / f"run-{len(list(workspace.scratch.iterdir()))}"
        (folder / "work").mkdir(parents=True)
        return Run(Settings.model_validate(sections), workspace, Month.parse(month), folder)

    return make
