"""The flow on a real Dask scheduler with two worker processes."""

import os
import signal
import socket
import threading

import pandas as pd
import pytest

from banksom.errors import BanksomError
from banksom.months import Month
from banksom.settings import load_settings
from banksom.settings.model import Sampling
from banksom.settings.resources import Resources
from banksom.workspace import Workspace
from tests.operations.support import start_warm_forks

distributed = pytest.importorskip("distributed", reason="needs the dask extra")


@pytest.fixture
def labels(prefect_server, small_bank, tmp_path):
    from banksom.flows.segmentation import segment_clients

    def run(name, scheduler=None):
        changes = {
            "resources": Resources(dask_scheduler=scheduler),
            "sampling": Sampling(fractions=(1.0, 0.8, 0.6)),
        }
        settings = load_settings(small_bank.config).model_copy(update=changes)
        results = segment_clients(settings, Workspace(tmp_path / name), Month.parse("2025-03"))
        files = ("labels.parquet", "fit_labels.parquet")
        return pd.concat(
            [pd.read_parquet(results / file).set_index("client_id") for file in files], axis=1
        )

    return run


@pytest.fixture
def forked_workers(prefect_server):
    import dask

    start_warm_forks()
    with dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"}):
        yield


def kill_a_fitting_worker(client, killed, finished):
    pids = client.run(os.getpid)
    while not finished.wait(0.01):
        for worker, keys in client.processing().items():
            if any("fit_segments" in str(key) for key in keys):
                os.kill(pids[worker], signal.SIGKILL)
                killed.append(worker)
                return


@pytest.mark.usefixtures("forked_workers")
def test_a_cluster_gives_the_local_labels_even_if_a_worker_is_killed(labels, tmp_path):
    local = labels("local")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path / "dask"),
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        killed, finished = [], threading.Event()
        killer = threading.Thread(target=kill_a_fitting_worker, args=(client, killed, finished))
        killer.start()
        try:
            survived = labels("killed", cluster.scheduler_address)
        finally:
            finished.set()
            killer.join()
        done = set(cluster.scheduler.task_prefixes)
    assert {"summarise_bucket", "fit_segments", "label_with_fit"} <= done
    assert len(killed) == 1
    pd.testing.assert_frame_equal(survived, local)


def test_a_scheduler_that_does_not_answer_is_named(labels, monkeypatch):
    monkeypatch.setattr("banksom.tasks.runner.CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(BanksomError, match=f"No Dask scheduler .* at {address}"):
            labels("nowhere", address)
