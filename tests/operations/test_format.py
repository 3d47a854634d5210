"""A workspace that version 0.1 wrote must go on working. Never regenerate it: migrate.

It holds May 2025 of the small bank, cut down to the files that a later month reads.
"""

import shutil
from pathlib import Path

import pandas as pd

from banksom.flows.comparison import compare_from_sources
from banksom.flows.segmentation import segment_clients
from banksom.operations.adoption import adopt_model, list_models
from banksom.operations.status import find_status
from banksom.settings import load_settings
from banksom.workspace import Workspace
from tests.operations.support import JUNE, MAY, manifest, published

STORED = Path(__file__).with_name("format-1")


def as_released(bank):
    """The stored workspace was made with the default recipe."""
    return load_settings(bank.config).with_model(recipe="stable")


def test_a_workspace_of_format_1_opens_and_carries_on(prefect_server, small_bank, tmp_path):
    workspace = Workspace(shutil.copytree(STORED, tmp_path / "workspace", symlinks=True))
    [may] = find_status(workspace, None).months
    assert (may.month, may.state) == (MAY, "up to date")

    results = segment_clients(as_released(small_bank), workspace, JUNE)

    june = manifest(workspace, JUNE)
    assert june["drift"]["model"] == may.manifest.model.id
    assert june["fingerprints"]["previous"]["run_id"] == may.manifest.run_id
    labels = pd.read_parquet(results / "labels.parquet")
    both = pd.read_parquet(workspace.published(MAY) / "labels.parquet").merge(
        labels, on="client_id"
    )
    assert len(both) > 250
    assert both["previous_segment_y"].equals(both["segment_x"])


def test_its_model_can_be_replaced_and_brought_back(prefect_server, small_bank, tmp_path):
    workspace = Workspace(shutil.copytree(STORED, tmp_path / "workspace", symlinks=True))
    settings, before = as_released(small_bank), published(workspace)

    compare_from_sources(settings, workspace, MAY, [4])  # its features are not in the copy
    released, candidate = list_models(workspace)
    assert (released.state, candidate.state, candidate.k) == ("standing", "candidate", 4)
    for model in (candidate, released):
        adopt_model(settings, workspace, model.id, "someone")
    segment_clients(settings, workspace, JUNE)

    june = manifest(workspace, JUNE)
    assert (june["model"]["id"], june["model"]["adopted"]) == (released.id, True)
    assert june["names"] == manifest(workspace, MAY)["names"]
    assert published(workspace)[MAY] == before[MAY]
