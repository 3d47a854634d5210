"""Memory for a bucket's large arrays, used again each month. Fresh pages must first be cleared."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

SPARE = 1.25
"""For a busier month. Pages that are never touched take no memory."""


class Room:
    def __init__(self) -> None:
        self._memory: dict[str, NDArray[Any]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._memory.clear()

    def empty(self, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """As `np.empty`, but it overwrites the last array of this name."""
        size = math.prod(shape)
        if name not in self._memory or len(self._memory[name]) < size:
            self._memory[name] = np.empty(int(size * SPARE), dtype)
        return self._memory[name][:size].reshape(shape)
