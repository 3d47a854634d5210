"""Keeping a database or memory open from one bucket to the next.

To open a database and to touch fresh memory take a tenth of a bucket's time.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class _Shelf:
    is_open: bool = True
    idle: dict[Hashable, list[tuple[Any, ExitStack]]] = field(
        default_factory=lambda: defaultdict(list)
    )


_shelf: ContextVar[_Shelf | None] = ContextVar("shelf", default=None)


@contextmanager
def reusing() -> Iterator[None]:
    """Put this around calls that do the same work, since each finds what the last has left."""
    token = _shelf.set(shelf := _Shelf())
    try:
        yield
    finally:
        _shelf.reset(token)
        shelf.is_open = False
        for _, closing in [each for idle in [*shelf.idle.values()] for each in idle]:
            closing.close()


@contextmanager
def reused(opener: Callable[..., AbstractContextManager[T]], *args: Hashable) -> Iterator[T]:
    """As `opener(*args)`. Inside `reusing` it stays open for a later call, unless this fails."""
    shelf = _shelf.get() or _Shelf(is_open=False)
    idle = shelf.idle[opener, args]
    with ExitStack() as stack:
        try:
            own, closing = idle.pop()
            stack.push(closing)
        except IndexError:
            own = stack.enter_context(opener(*args))
        yield own
        if shelf.is_open:
            idle.append((own, stack.pop_all()))
