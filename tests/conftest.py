import gc
import os
import pickle
from datetime import UTC, datetime
from pathlib import Path

import pytest
from filelock import FileLock

from banksom.deployments.server import temporary_server, use_environment
from banksom.months import Month
from banksom.settings import Settings
from banksom.workspace import Workspace
from banksom.workspace.run import Run

SHARED = Path(__file__).parents[2] / "shared"

# Else an S3 client asks the cloud's metadata address for keys and a region.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

# Idle threads of BLAS and OpenMP would spin on the cores that the other workers need.
os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_THREAD_TIMEOUT="4")

# Prefect and Great Expectations keep millions of objects, which the collector would visit often.
gc.set_threshold(200_000, 50, 1000)

# One fit on three months, for tests of what surrounds the pipeline.
QUICK_SETTINGS = """
[eligibility]
months = 3
[features]
horizons = [3]
[sampling]
fractions = [1.0]
[model]
recipe = "mixture"
k = 3
k_range = [2, 3]
"""


# The workers take files in this order, so that none is left with a long one at the end.
FIRST = (
    "operations/test_serve",
    "ledger",
    "report",
    "pipeline",
    "operations",
    "tracking",
    "warehouse",
)


def pytest_collection_modifyitems(items):
    def rank(item):
        matches = (item.nodeid.startswith(f"tests/{start}") for start in FIRST)
        return [*matches, True].index(True)

    items.sort(key=rank)


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, make)` is what `make(folder)` returned in the first worker that asked."""
    base = tmp_path_factory.getbasetemp()
    root = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def made(name, make):
        result = root / f"{name}.pickle"
        with FileLock(root / f"{name}.lock"):
            if not result.exists():
                result.write_bytes(pickle.dumps(make(tmp_path_factory.mktemp(name))))
        return pickle.loads(result.read_bytes())

    return made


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
        settings = Settings.model_validate(sections)
        run = Run(settings, workspace, Month.parse(month), False, datetime.now(UTC))
        run.work.mkdir(parents=True)
        return run

    return make


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """A real server, for flows called in this process and for the commands that it starts."""
    before = dict(os.environ)
    with temporary_server(tmp_path_factory.mktemp("prefect")) as server:
        use_environment(server.environment())
        from prefect.context import refresh_global_settings_context

        from banksom.tasks.records import flush_records

        refresh_global_settings_context()  # a test module may have imported Prefect already
        server.wait_until_ready()
        yield server
        flush_records()
    use_environment(before)


@pytest.fixture(scope="session")
def small_bank(made_once):
    """300 clients for six months, with `QUICK_SETTINGS` in its `config`. Copy it to change it."""
    from banksom.simulation import simulate

    def make(folder):
        bank = simulate(folder, 300, 6, start=Month.parse("2025-01"))
        bank.config.write_text(bank.config.read_text() + QUICK_SETTINGS)
        return bank

    return made_once("small-bank", make)
