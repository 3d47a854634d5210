"""The Prefect task settings that every stage shares."""

import functools
import logging
import time
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run

from banksom.run import Run

P = ParamSpec("P")
R = TypeVar("R")

progress = logging.getLogger("banksom.progress")


def stage(title: str) -> Callable[[Callable[Concatenate[Run, P], R]], Task[..., R]]:
    """Make a timed task of a function whose first argument is `run`.

    `title` may name other arguments, as in "fit {fit.name}". Reuse is decided by our own
    fingerprints, so Prefect neither hashes the arguments nor stores the result.
    """

    def decorate(function: Callable[Concatenate[Run, P], R]) -> Task[..., R]:
        @functools.wraps(function)
        def timed(run: Run, *args: P.args, **kwargs: P.kwargs) -> R:
            started = time.perf_counter()
            result = function(run, *args, **kwargs)
            name = str(task_run.name or function.__name__).removeprefix(f"{run.month} ")
            seconds = time.perf_counter() - started
            run.note(f"timings/{name}", round(seconds, 3))
            progress.info("%s %s (%.1f s)", run.month, name, seconds)
            return result

        return task(
            timed,
            task_run_name="{run.month} " + title,
            cache_policy=NO_CACHE,
            persist_result=False,
        )

    return decorate
