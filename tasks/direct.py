"""Tasks that a notebook can run as plain functions. Prefect's own would start a server."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar
from uuid import uuid4

from prefect import Task, unmapped
from prefect.futures import PrefectConcurrentFuture, PrefectFuture, PrefectFutureList
from prefect.utilities.annotations import opaque, quote

from banksom.records import StageResult
from banksom.workspace.manifest import Manifest
from banksom.workspace.run import Run

P = ParamSpec("P")
R = TypeVar("R")

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


@contextmanager
def without_server(workers: int) -> Iterator[None]:
    """Inside this, the flows' wiring runs our tasks in this process and records nothing."""
    pool = ThreadPoolExecutor(workers)
    token = _pool.set(pool)
    try:
        yield
    finally:
        _pool.reset(token)
        pool.shutdown(cancel_futures=True)


class DirectTask(Task[P, R]):
    """Prefect's task, except inside `without_server`."""

    def __call__(self, *args: Any, **options: Any) -> Any:
        if _pool.get() is None:
            return super().__call__(*map(_unsearched, args), **options)
        _resolved(options.pop("wait_for", None))
        return self.fn(*map(_resolved, args), **options)

    def submit(self, *args: Any, **options: Any) -> Any:
        if (pool := _pool.get()) is None:
            return super().submit(*map(_unsearched, args), **options)
        return _as_prefects(pool.submit(self.fn, *map(_resolved, args), **options))

    def map(self, *args: Any, **options: Any) -> Any:
        if (pool := _pool.get()) is None:
            return super().map(*args, **options)
        _resolved(options.pop("wait_for", None))
        values = [_resolved(arg) for arg in args]
        varying = {place: [*arg] for place, arg in enumerate(values) if _is_mapped(args[place])}
        futures: list[Future[Any]] = []
        for row in zip(*varying.values(), strict=True):
            own = dict(zip(varying, row, strict=True))
            given = (own.get(place, value) for place, value in enumerate(values))
            futures.append(pool.submit(self.fn, *given, **options))
        return PrefectFutureList(map(_as_prefects, futures))  # type: ignore[abstract]


def _as_prefects(future: Future[R]) -> PrefectFuture[R]:
    return PrefectConcurrentFuture[R](uuid4(), future)


def _unsearched(value: Any) -> Any:
    """Prefect would search all that it holds, twice, for the results of other tasks."""
    if isinstance(value, Run):
        return quote(value)
    return opaque(value) if isinstance(value, StageResult | Manifest) else value


def _is_mapped(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, unmapped | str)


def _resolved(value: Any) -> Any:
    """With results in place of futures, as Prefect hands its arguments to a task."""
    if isinstance(value, unmapped):
        return _resolved(value.unwrap())
    if isinstance(value, list):
        return [*map(_resolved, value)]
    return value.result() if isinstance(value, PrefectFuture) else value
