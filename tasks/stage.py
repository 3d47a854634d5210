"""The Prefect task settings that every stage shares."""

import functools
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import Any, Concatenate, ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run

from banksom.operations.failures import safe_errors
from banksom.records import StageResult
from banksom.tasks.direct import DirectTask
from banksom.tasks.records import stop_if_cancelled
from banksom.tasks.runner import shared
from banksom.workers import on_worker
from banksom.workspace import Workspace
from banksom.workspace.run import Run

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S", bound=StageResult)

progress = logging.getLogger("banksom.progress")


def plain_task(title: str, **options: Any) -> Callable[[Callable[..., R]], Task[..., R]]:
    """Reuse is decided by our own fingerprints, so Prefect neither hashes nor stores anything."""

    def decorate(function: Callable[..., R]) -> Task[..., R]:
        return DirectTask(
            function, task_run_name=title, cache_policy=NO_CACHE, persist_result=False, **options
        )

    return decorate


@contextmanager
def working(workspace: Workspace, phase: str, may_cancel: bool = True) -> Iterator[None]:
    """Inside a task: tell the terminal, and keep libraries' messages out of Prefect's records."""
    progress.info("%s", task_run.name or phase, extra={"phase": phase})
    with safe_errors(workspace):
        if may_cancel:
            stop_if_cancelled()
        yield


def stage(
    title: str, is_portable: bool = False
) -> Callable[[Callable[Concatenate[Run, P], S]], Task[..., S]]:
    """Make a task of a function whose first argument is `run`, and time it in its result.

    `title` may name other arguments, as in "fit {fit.name}". The terminal groups the tasks of one
    module under its name. A portable stage needs no file outside the workspace and logs nothing,
    so with a Dask cluster it runs on a worker.
    """

    def decorate(function: Callable[Concatenate[Run, P], S]) -> Task[..., S]:
        @functools.wraps(function)
        def timed(run: Run, *args: P.args, **kwargs: P.kwargs) -> S:
            name = str(task_run.name or function.__name__).removeprefix(f"{run.month} ")
            own = shared(run, 1) if is_portable else run

            def work() -> S:
                started = time.perf_counter()
                result = function(own, *args, **kwargs)
                # Prefect draws arrows by identity, so a result shares no object with its inputs.
                return replace(
                    deepcopy(result), timings={name: round(time.perf_counter() - started, 3)}
                )

            with working(run.workspace, f"{run.month} {function.__module__.rpartition('.')[2]}"):
                return on_worker(name, work) if is_portable else work()

        return plain_task("{run.month} " + title)(timed)

    return decorate
