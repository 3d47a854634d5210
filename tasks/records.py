"""Keeping Prefect's record of our runs true: their names, and how they ended."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar
from uuid import UUID

import httpx
from filelock import FileLock, Timeout
from prefect import Flow, State, get_client
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.context import FlowRunContext
from prefect.events.worker import EventsWorker
from prefect.exceptions import Abort, ObjectNotFound
from prefect.logging.handlers import APILogWorker
from prefect.runtime import flow_run
from prefect.states import Cancelled, Crashed
from pydantic import TypeAdapter

from banksom.workspace import Workspace

F = TypeVar("F", bound=Flow[..., Any])

FLUSH_SECONDS = 20
ITEMS_RECORDED = 50
KILLED = "Its process ended without a word: it was killed, or the machine stopped."
CANCELLED = "The run was cancelled. It published nothing after that."

_open_runs: ContextVar[tuple[UUID, ...]] = ContextVar("open_runs", default=())
"""This flow run, and the backfill or the monthly run that it is part of."""


class RunCancelled(Abort):
    """Prefect's signal to leave a run at once, in the state that it has."""

    state: State[None]


def with_abridged_parameters(flow: F) -> F:
    """The server refuses a run whose parameters pass 512 kB, as thousands of file names do.

    Prefect's own way to serialise them would also load FastAPI, for nothing else.
    """
    flow.serialize_parameters = lambda parameters: _abridged(_as_json(parameters))  # type: ignore[method-assign]
    return flow


def _as_json(parameters: dict[str, Any]) -> Any:
    return TypeAdapter(Any).dump_python(parameters, mode="json", by_alias=True)


def _abridged(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _abridged(item) for key, item in value.items()}
    if isinstance(value, list):
        more = [f"and {len(value) - ITEMS_RECORDED:,} more"] if value[ITEMS_RECORDED:] else []
        return [*map(_abridged, value[:ITEMS_RECORDED]), *more]
    return value


def name_run(name: str) -> None:
    with get_client(sync_client=True) as client:
        client.set_flow_run_name(UUID(flow_run.id), name)
    if (context := FlowRunContext.get()) and context.flow_run:
        context.flow_run.name = name


def flush_records() -> None:
    """Prefect sends task records and logs in the background. Call this before the server stops."""
    EventsWorker.drain_all(timeout=FLUSH_SECONDS, at_exit=False)
    APILogWorker.drain_all(timeout=FLUSH_SECONDS, at_exit=False)


def stop_if_cancelled() -> None:
    """Prefect itself stops only a deployment's run: not a command's, nor a month inside one."""
    if not (ids := list(_open_runs.get())):
        return
    # A server that is away for a moment has cancelled nothing.
    with suppress(httpx.HTTPError), get_client(sync_client=True) as client:
        cancelled = {"id": {"any_": ids}, "state": {"type": {"any_": ["CANCELLING", "CANCELLED"]}}}
        if client.count_flow_runs(flow_run_filter=FlowRunFilter.model_validate(cancelled)):
            raise RunCancelled(CANCELLED)


@contextmanager
def alive(workspace: Workspace) -> Iterator[None]:
    """Hold a lock for as long as this flow runs, and let a cancelled one end as Cancelled."""
    end_dead_runs(workspace)
    token = workspace.state / "running" / f"{flow_run.id}.run"
    token.parent.mkdir(exist_ok=True)
    with FileLock(token.with_suffix(".lock")):
        token.touch()
        outer = _open_runs.set((*_open_runs.get(), UUID(flow_run.id)))
        try:
            with _ending_as_cancelled():
                yield
        finally:
            _open_runs.reset(outer)
            _forget(token)


@contextmanager
def _ending_as_cancelled() -> Iterator[None]:
    """Once a run is Cancelling, the server accepts no other end, not even a failure."""
    try:
        try:
            yield
        except Exception:
            stop_if_cancelled()
            raise
        stop_if_cancelled()
    except RunCancelled as cancellation:
        cancellation.state = Cancelled(message=CANCELLED)
        with get_client(sync_client=True) as client:
            client.set_flow_run_state(UUID(flow_run.id), cancellation.state, force=True)
        raise


def end_dead_runs(workspace: Workspace) -> None:
    """Prefect would show them as Running for good. Unlike a silence, a free lock is proof."""
    for token in workspace.state.glob("running/*.run"):
        with suppress(Timeout), FileLock(token.with_suffix(".lock"), timeout=0):
            with suppress(ValueError, ObjectNotFound):  # a garbled name, or a deleted run
                if token.exists():
                    _end_dead_run(UUID(token.stem))
            _forget(token)


def _end_dead_run(run_id: UUID) -> None:
    with get_client(sync_client=True) as client:
        state = client.read_flow_run(run_id).state
        ending = Cancelled if state and state.is_cancelling() else Crashed
        if state and not state.is_final():
            client.set_flow_run_state(run_id, ending(message=KILLED), force=True)
        for task in client.read_task_runs(flow_run_filter=_with_ids([run_id])):
            if task.state and not task.state.is_final():
                client.set_task_run_state(task.id, ending(message=KILLED), force=True)


def _with_ids(ids: list[UUID]) -> FlowRunFilter:
    return FlowRunFilter(id=FlowRunFilterId(any_=ids))


def _forget(token: Path) -> None:
    token.unlink(missing_ok=True)
    token.with_suffix(".lock").unlink(missing_ok=True)
