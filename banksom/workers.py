"""Where work runs: on this machine's threads or, inside `on_cluster`, on Dask's workers.

Workers run plain functions and share the workspace. They need neither Prefect's server nor the
source files.
"""

import os
import shutil
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from banksom.errors import BanksomError
from banksom.parallel import map_in_order
from banksom.settings.resources import Resources

CONNECT_SECONDS = 10
WORKER_SECONDS = 300  # a cluster may still be scaling up

T = TypeVar("T")
R = TypeVar("R")


class _Cluster:
    """It connects when there is work, so a month that is up to date needs no scheduler."""

    def __init__(self, address: str, scratch: Path, stack: ExitStack) -> None:
        self.address, self.scratch, self.stack = address, scratch, stack
        self._connecting, self._client = threading.Lock(), None

    @property
    def client(self) -> Any:
        with self._connecting:
            if self._client is None:
                client = self.stack.enter_context(closing(_connect(self.address)))
                _require_workspace(client, self.scratch)
                self._client = client
        return self._client


_cluster: ContextVar[_Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def on_cluster(resources: Resources, scratch: Path) -> Iterator[None]:
    """Does nothing unless the settings name a scheduler."""
    with ExitStack() as stack:
        if address := resources.dask_scheduler:
            stack.callback(_cluster.reset, _cluster.set(_Cluster(address, scratch, stack)))
        yield


def has_cluster() -> bool:
    return _cluster.get() is not None


def share(resources: Resources, jobs: int) -> Resources:
    """What each of `jobs` may use."""
    return resources.one_thread() if has_cluster() else resources.share(jobs)


def on_worker(title: str, work: Callable[[], R]) -> R:
    if (cluster := _cluster.get()) is None:
        return work()
    outcome = cluster.client.submit(_quietly, work, key=f"{title}-{uuid4().hex}").result()
    if isinstance(outcome, Exception):
        raise outcome
    result: R = outcome
    return result


def spread(
    title: str, work: Callable[[T, Resources], R], items: Sequence[T], resources: Resources
) -> Iterator[R]:
    """The results of `work` in the order of the items. Each call gets its share of `resources`."""
    own = share(resources, len(items))
    return side_by_side(
        lambda item: on_worker(title, partial(work, item, own)), items, resources, len(items)
    )


def side_by_side(
    work: Callable[[T], R], items: Sequence[T], resources: Resources, jobs: int
) -> Iterator[R]:
    """As many at once as the cluster has threads, or else as this machine can take of `jobs`."""
    at_once = resources.workers(jobs)
    if items and (cluster := _cluster.get()):
        at_once = sum(cluster.client.nthreads().values())
    return map_in_order(work, items, at_once)


@contextmanager
def within_reach(path: Path) -> Iterator[Path]:
    """The file or, if a worker does not see it, a copy in folders of the same names."""
    cluster = _cluster.get()
    if cluster is None or {*cluster.client.run(_look_at, path).values()} == {_look_at(path)}:
        yield path
        return
    with tempfile.TemporaryDirectory(dir=cluster.scratch) as folder:
        copy = Path(folder, os.path.normpath(path.absolute()).lstrip(os.sep))
        copy.parent.mkdir(parents=True, exist_ok=True)
        yield shutil.copyfile(path, copy)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise BanksomError(
            "resources.dask_scheduler needs the dask extra. In banksom's folder, run: "
            'pip install ".[dask]"'
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except (OSError, ValueError):
        raise BanksomError(
            f"No Dask scheduler with a worker answers at {address}. Start them, or remove "
            "resources.dask_scheduler to run on this machine."
        ) from None
    return client


def _require_workspace(client: Any, scratch: Path) -> None:
    with tempfile.NamedTemporaryFile(dir=scratch) as sign:
        seen = client.run(_look_at, Path(sign.name))
    if blind := sorted(worker for worker, sees in seen.items() if not sees):
        raise BanksomError(
            f"The Dask workers {', '.join(blind)} do not see the workspace {scratch.parent}. "
            "Mount it at that path on every worker, and run them as its owner."
        )


def _quietly(work: Callable[[], R]) -> R | Exception:
    """Dask would log an error that is raised, and a library's may quote a client's row."""
    try:
        return work()
    except Exception as error:
        error.add_note(f"On a Dask worker:\n{traceback.format_exc()}")
        return error


def _look_at(path: Path) -> tuple[int, int] | None:
    try:
        with path.open("rb"):
            return path.stat().st_size, path.stat().st_mtime_ns
    except OSError:
        return None
