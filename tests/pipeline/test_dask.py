"""The flow on a real Dask scheduler."""

import json
import shutil
import socket
from functools import partial

import pandas as pd
import pytest

from banksom.errors import BanksomError
from banksom.months import Month
from banksom.settings import load_settings
from banksom.settings.resources import Resources
from banksom.workers import on_cluster, on_worker
from banksom.workspace import Workspace
from tests.pipeline import namespaces

distributed = pytest.importorskip("distributed", reason="needs the dask extra")

# These read the bank's own files, or only gather what the others returned.
ON_THIS_MACHINE = {
    *("history", "client table", "plan partials"),
    *("outcomes", "names and labels", "report"),
}


def labels(results):
    files = ("labels.parquet", "fit_labels.parquet")
    tables = [pd.read_parquet(results / file).set_index("client_id") for file in files]
    return pd.concat(tables, axis=1).sort_index()


@pytest.mark.skipif(not namespaces.is_possible(), reason="needs iproute2 and user namespaces")
def test_workers_that_share_only_the_workspace_give_the_local_labels_even_if_one_is_killed(
    prefect_server, small_bank, tmp_path
):
    from banksom.flows.segmentation import segment_clients

    config = shutil.copytree(small_bank.config.parent, tmp_path / "bank") / "banksom.toml"
    config.write_text(config.read_text().replace("fractions = [1.0]", "fractions = [1.0, 0.8]"))
    for file in sorted(config.parent.glob("transactions/*"))[3:]:
        file.unlink()
    month = Month.parse("2025-03")
    local = segment_clients(load_settings(config), Workspace(tmp_path / "local"), month)

    facts = namespaces.run_on_two_workers(config, tmp_path / "dask", kill_during="fit ")
    assert (facts["networks"], facts["see_the_bank"], len(facts["killed"])) == (3, False, 1)
    results = tmp_path / "dask/results/2025-03"
    pd.testing.assert_frame_equal(labels(results), labels(local))
    stages = json.loads((results / "manifest.json").read_text())["timings"]
    assert stages.keys() - facts["spans"].keys() == ON_THIS_MACHINE
    assert len(facts["spans"]["ingest"]) == 3


def test_an_error_on_a_worker_is_raised_here_and_not_logged_there(tmp_path):
    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    place["local_directory"] = str(tmp_path)
    with distributed.LocalCluster(n_workers=1, processes=False, **place) as cluster:
        resources = Resources(dask_scheduler=cluster.scheduler_address)
        with on_cluster(resources, tmp_path), pytest.raises(ValueError, match="C0012345"):
            on_worker("reading", partial(int, "C0012345"))
        with distributed.Client(cluster, set_as_default=False) as client:
            logged = client.get_worker_logs(), client.get_scheduler_logs(), client.get_events()
    assert "C0012345" not in str(logged)


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("banksom.workers.CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with (
            on_cluster(Resources(dask_scheduler=address), tmp_path),
            pytest.raises(BanksomError, match=f"No Dask scheduler .* at {address}"),
        ):
            on_worker("nothing", dict)
