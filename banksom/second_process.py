"""A second process, for work that would hold the interpreter while another core stands idle.

The work must depend on its arguments alone, and change nothing. If there is no second process, or
it fails, the work is done in this one, with the same result or error.
"""

import os
import pickle
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_submit: ContextVar[Callable[[bytes], Future[Any]] | None] = ContextVar("submit", default=None)


@contextmanager
def second_process() -> Iterator[None]:
    """A fork, which need not load the libraries again. So enter this before any thread works."""
    ours, theirs = Pipe()
    if not (process := os.fork()):
        _serve(theirs)
    theirs.close()
    with ours, ThreadPoolExecutor(1) as sender:
        token = _submit.set(lambda work: sender.submit(_ask, ours, work))
        try:
            yield
        finally:
            _submit.reset(token)
            os.kill(process, signal.SIGKILL)
            os.waitpid(process, 0)


def aside(function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> Callable[[], R]:
    """Begin the call in the second process. Call what is returned, once, for the result."""
    work = partial(function, *args, **kwargs)
    if (submit := _submit.get()) is None:
        return work
    answer = submit(pickle.dumps(work))
    return lambda: work() if answer.exception() else answer.result()


def _ask(connection: Connection, work: bytes) -> Any:
    connection.send_bytes(work)
    return pickle.loads(connection.recv_bytes())


def _serve(connection: Connection) -> NoReturn:
    """Until the connection ends, as it also does if the first process is killed."""
    try:
        _let_go_of_files(connection.fileno())
        while True:
            work, answer = connection.recv_bytes(), b""  # which cannot be unpickled
            with suppress(Exception):
                answer = pickle.dumps(pickle.loads(work)())
            connection.send_bytes(answer)
    finally:
        os._exit(0)


def _let_go_of_files(kept: int) -> None:
    """The workspace's lock and the server's pipe must close when the first process does."""
    signal.set_wakeup_fd(-1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in {int(path.name) for path in Path("/dev/fd").iterdir()} - {kept}:
        os.dup2(nowhere, descriptor)  # once closed, its owner could meet another file there
