"""A workspace that version 0.1 wrote must go on working. Never regenerate it: migrate.

It holds May 2025 of the small bank, cut down to the files that a later month reads.
"""

import shutil
from pathlib import Path

import pandas as pd

from banksom.flows.segmentation import segment_clients
from banksom.operations.status import find_status
from banksom.settings import load_settings
from banksom.workspace import Workspace
from tests.operations.support import JUNE, MAY, manifest

STORED = Path(__file__).with_name("format-1")


def test_a_workspace_of_format_1_opens_and_carries_on(prefect_server, small_bank, tmp_path):
    workspace = Workspace(shutil.copytree(STORED, tmp_path / "workspace", symlinks=True))
    [may] = find_status(workspace, None).months
    assert (may.month, may.state) == (MAY, "up to date")

    results = segment_clients(load_settings(small_bank.config), workspace, JUNE)

    june = manifest(workspace, JUNE)
    assert june["drift"]["model"] == may.manifest.model.id
    assert june["fingerprints"]["previous"]["run_id"] == may.manifest.run_id
    labels = pd.read_parquet(results / "labels.parquet")
    both = pd.read_parquet(workspace.published(MAY) / "labels.parquet").merge(
        labels, on="client_id"
    )
    assert len(both) > 250
    assert both["previous_segment_y"].equals(both["segment_x"])
