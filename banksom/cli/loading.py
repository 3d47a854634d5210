"""Loading the libraries, which on a small bank takes about as long as the work."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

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
    has_ended = threading.Event()

    def load() -> None:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_SECONDS)
        # A stage that needs what could not be loaded meets the same error, and reports it.
        with suppress(Exception), importing():
            for step in (_gates, _kernels, _report):
                if not has_ended.is_set():
                    step()
        sys.setswitchinterval(usual)

    loader = threading.Thread(target=load, name="loading")
    loader.start()
    try:
        yield
    finally:
        has_ended.set()
        loader.join()


def _gates() -> None:
    import great_expectations  # noqa: F401


def _kernels() -> None:
    from banksom.jit import warm_up

    warm_up()


def _report() -> None:
    import banksom.report.writing  # noqa: F401
