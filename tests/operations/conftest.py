import shutil

import pytest

from banksom.flows.monthly import run_backfill
from banksom.workspace import Workspace
from tests.operations.support import Api, copy_workspace


@pytest.fixture(scope="session")
def history(prefect_server, small_bank, made_once):
    """April to June, from one undisturbed backfill. Tests change only copies."""

    def make(folder):
        run_backfill("2025-04", "2025-06", str(small_bank.config), str(folder))
        return Workspace(folder)

    return made_once("history", make)


@pytest.fixture
def workspace(history, tmp_path):
    return copy_workspace(history, tmp_path / "workspace")


@pytest.fixture
def config(small_bank, tmp_path):
    """The settings file of a copy of the bank."""
    return shutil.copytree(small_bank.folder, tmp_path / "bank") / "banksom.toml"


@pytest.fixture(scope="session")
def api(prefect_server):
    return Api(prefect_server)
