from banksom.flows.segmentation import segment_clients
from banksom.settings import load_settings
from banksom.workspace import Workspace
from tests.commands import banksom


def test_flow_and_command_give_the_same_labels(prefect_server, small_bank, tmp_path):
    results = segment_clients(load_settings(small_bank.config), Workspace(tmp_path / "a"))
    banksom("run", "--config", small_bank.config, "--workspace", tmp_path / "b")
    other = tmp_path / "b/results/2025-06/labels.parquet"
    assert (results / "labels.parquet").read_bytes() == other.read_bytes()
