import numpy as np
import pandas as pd
import pytest

from banksom.months import Month
from banksom.settings import Settings
from banksom.simulation import simulate
from banksom.workspace import Workspace
from tests.report.browser import chromium
from tests.report.support import FORMULA, MARKUP


@pytest.fixture(scope="session")
def results(prefect_server, made_once):
    """The second month of a simulated bank, whose settings and client table hold awkward text."""
    return made_once("reported-bank", publish_two_months)


def publish_two_months(root):
    from banksom.flows.segmentation import segment_clients

    simulate(root / "bank", 600, 4)
    clients = pd.read_parquet(root / "bank/clients.parquet")
    clients[MARKUP] = np.resize([FORMULA, MARKUP, "x" * 200], len(clients))
    clients["email"] = clients["client_id"] + "@example.org"
    clients["account"] = 5_550_000 + np.arange(len(clients))
    clients.to_parquet(root / "bank/clients.parquet")
    settings = Settings.model_validate(
        {
            "source": {
                "files": [root / "bank/transactions"],
                "clients": root / "bank/clients.parquet",
            },
            "eligibility": {"months": 3},
            "features": {"horizons": [1, 2, 3]},
            "report": {"names": {"1": MARKUP, "2": FORMULA, "3": "W" * 120, "9": "Unused"}},
        }
    )
    workspace = Workspace(root / "workspace")
    for month in ("2025-03", "2025-04"):
        segment_clients(settings, workspace, Month.parse(month))
    return root / "workspace/results/2025-04"


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened
