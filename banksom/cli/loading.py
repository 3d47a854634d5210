"""Loading the libraries, which on a small bank takes about as long as the work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# At Python's 700, the collector would run all the time while a stage loads a library.
OBJECTS_A_COLLECTION = 10_000


@contextmanager
def importing() -> Iterator[None]:
    """Imports make millions of objects that live for good, which the collector need not visit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(OBJECTS_A_COLLECTION)
        gc.enable()


def load_for_stages() -> None:
    """What they would load when they first need it."""
    with importing():
        import banksom.report.writing  # noqa: F401
        from banksom.jit import warm_up
        from banksom.report.page import compile_templates

        warm_up()
        compile_templates()


def load_for_gates() -> None:
    with importing():
        import great_expectations  # noqa: F401
