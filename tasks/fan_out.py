"""Running one task for many buckets or fits, on this machine's threads or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any

from prefect import Task
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from banksom.errors import BanksomError
from banksom.run import Run
from banksom.settings.resources import Resources

CONNECT_SECONDS = 10
WORKER_SECONDS = 300  # a cluster may still be scaling up


def fan_out(task: Task[..., None], run: Run, jobs: Sequence[dict[str, Any]]) -> None:
    """Run `task` with each job's arguments and its share of the resources."""
    if not jobs:
        return
    resources = run.settings.resources
    if resources.dask_scheduler:
        _run_all(_on_dask(run), task, _using(run, resources.one_thread()), jobs)
    else:
        threads = ThreadPoolTaskRunner[Any](max_workers=resources.workers(len(jobs)))
        _run_all(threads, task, _using(run, resources.share(len(jobs))), jobs)


def _using(run: Run, resources: Resources) -> Run:
    return replace(run, settings=run.settings.model_copy(update={"resources": resources}))


def _run_all(
    runner: AbstractContextManager[TaskRunner[Any]],
    task: Task[..., None],
    run: Run,
    jobs: Sequence[dict[str, Any]],
) -> None:
    with runner as started:
        futures = [started.submit(task, {"run": run, **job}) for job in jobs]
        for future in futures:
            future.result()  # waiting alone would leave the flow Completed after a failure


@contextmanager
def _on_dask(run: Run) -> Iterator[TaskRunner[Any]]:
    address = run.settings.resources.dask_scheduler
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise BanksomError(
            "resources.dask_scheduler needs the dask extra. In banksom's folder, run: "
            'pip install ".[dask]"'
        ) from None
    with DaskTaskRunner(address=address, client_kwargs={"timeout": CONNECT_SECONDS}) as runner:
        try:
            runner.client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except (OSError, ValueError):
            raise BanksomError(
                f"No Dask scheduler with a worker answers at {address}. Start them, or remove "
                "resources.dask_scheduler to run on this machine."
            ) from None
        sees_run = runner.client.run(run.work.is_dir)
        if blind := sorted(worker for worker, sees in sees_run.items() if not sees):
            raise BanksomError(
                f"The Dask workers {', '.join(blind)} do not see {run.workspace.root}. Mount the "
                "workspace at that path on every worker, and run them as its owner."
            )
        yield runner
