"""Compiling with numba, also for a user who may write neither the install nor a home."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def jit(*signature: str, **options: Any) -> Callable[[F], F]:
    """As `njit`, with a cache where one can be kept. A shared /tmp is no place for machine code."""

    def decorate(function: F) -> F:
        try:
            compiled: F = njit(*signature, cache=True, **options)(function)
        except RuntimeError:  # numba found no folder to write in
            compiled = njit(*signature, **options)(function)
        return compiled

    return decorate


@jit()
def warm_up() -> None:
    """numba sets itself up at the first call of any compiled function."""
