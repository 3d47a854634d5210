"""Running tasks side by side."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from prefect import Task
from prefect.futures import PrefectFuture, PrefectFutureList
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from banksom.progress import Meter
from banksom.settings.resources import Resources
from banksom.workers import share
from banksom.workspace.run import Run

# With a cluster, a task's thread only waits for a worker.
WAITING_THREADS = 64

R = TypeVar("R")


def task_runner(resources: Resources) -> TaskRunner[Any]:
    threads = WAITING_THREADS if resources.dask_scheduler else resources.workers(resources.threads)
    return ThreadPoolTaskRunner(max_workers=threads)


def shared(run: Run, jobs: int) -> Run:
    """The run as each of `jobs` mapped tasks sees it, with its share of the resources."""
    resources = share(run.settings.resources, jobs)
    return replace(run, settings=run.settings.model_copy(update={"resources": resources}))


@contextmanager
def meanwhile(task: Task[..., R], run: Run, *args: Any) -> Iterator[PrefectFuture[R]]:
    """Run a task beside the block if there is room, or else before it. It never outlasts it."""
    future = task.submit(shared(run, 2), *args)
    try:
        if run.settings.resources.workers(2) == 1:
            future.wait()
        yield future
    finally:
        future.wait()


def metered(futures: PrefectFutureList[R], title: str, rows: int) -> PrefectFutureList[R]:
    """Show how far tasks have come that share `rows` about equally."""
    meter = Meter(title, len(futures))
    for future in futures:
        future.wait()
        meter.advance(1, rows // len(futures))
    return futures


def finished(futures: PrefectFutureList[R]) -> PrefectFutureList[R]:
    """Raise a task's own error. Pass the futures on: they are the edges of Prefect's graph."""
    futures.wait()
    futures.result()
    return futures
