"""Loading the libraries, which on a small bank takes about as long as the work."""

import builtins
import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

# At Python's 5 ms, a thread that returns from each short query would mostly wait for the loader.
SWITCH_SECONDS = 0.0002


@contextmanager
def importing() -> Iterator[None]:
    """Imports make millions of objects that live for good, which the collector need not visit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def loading_ahead() -> Iterator[None]:
    """Load what the later stages need while DuckDB, which frees the interpreter, does the first."""
    has_begun, has_ended = threading.Event(), threading.Event()

    def load() -> None:
        # A stage that needs what could not be loaded meets the same error, and reports it.
        with suppress(Exception), importing(), _beside_other_threads():
            has_begun.set()
            for step in (_gates, _kernels, _report):
                if not has_ended.is_set():
                    step()

    loader = threading.Thread(target=load, name="loading")
    loader.start()
    try:
        has_begun.wait()
        yield
    finally:
        has_ended.set()
        loader.join()


@contextmanager
def _beside_other_threads() -> Iterator[None]:
    """`import a` waits for a thread that is loading `a`, but `import a.b` finds it half made."""
    usual_import, usual_seconds = builtins.__import__, sys.getswitchinterval()

    def package_first(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if not level:
            usual_import(name.partition(".")[0])
        return usual_import(name, globals, locals, fromlist, level)

    builtins.__import__ = package_first
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        yield
    finally:
        builtins.__import__ = usual_import
        sys.setswitchinterval(usual_seconds)


def _gates() -> None:
    import great_expectations  # noqa: F401


def _kernels() -> None:
    from banksom.jit import warm_up

    warm_up()


def _report() -> None:
    import banksom.report.writing  # noqa: F401
