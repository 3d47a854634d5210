"""The one way in which the maps' inner loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from banksom.jit import jit

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Serial, cached and without the GIL. No `fastmath`: sums must add up in a fixed order."""
    return jit(nogil=True, error_model="numpy")(function)
