"""Where mapped tasks run: on this machine's threads, or on a Dask cluster."""

from dataclasses import replace
from typing import Any, TypeVar

from prefect.context import FlowRunContext
from prefect.futures import PrefectFutureList
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from banksom.errors import BanksomError
from banksom.progress import Meter
from banksom.settings.resources import Resources
from banksom.workspace.run import Run

CONNECT_SECONDS = 10
WORKER_SECONDS = 300  # a cluster may still be scaling up

R = TypeVar("R")


def task_runner(resources: Resources) -> TaskRunner[Any]:
    if not resources.dask_scheduler:
        return ThreadPoolTaskRunner(max_workers=resources.workers(resources.threads))
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise BanksomError(
            "resources.dask_scheduler needs the dask extra. In banksom's folder, run: "
            'pip install ".[dask]"'
        ) from None
    return DaskTaskRunner(
        address=resources.dask_scheduler, client_kwargs={"timeout": CONNECT_SECONDS}
    )


def shared(run: Run, jobs: int) -> Run:
    """The run as each of `jobs` mapped tasks sees it, with its share of the resources."""
    whole = run.settings.resources
    resources = whole.one_thread() if whole.dask_scheduler else whole.share(jobs)
    return replace(run, settings=run.settings.model_copy(update={"resources": resources}))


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


def require_workers(run: Run) -> None:
    address = run.settings.resources.dask_scheduler
    if not address:
        return
    context: Any = FlowRunContext.get()
    try:
        client = context.task_runner.client
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except (OSError, ValueError):
        raise BanksomError(
            f"No Dask scheduler with a worker answers at {address}. Start them, or remove "
            "resources.dask_scheduler to run on this machine."
        ) from None
    if blind := sorted(worker for worker, sees in client.run(run.work.is_dir).items() if not sees):
        raise BanksomError(
            f"The Dask workers {', '.join(blind)} do not see {run.workspace.root}. Mount the "
            "workspace at that path on every worker, and run them as its owner."
        )
