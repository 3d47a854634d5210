"""Run serial kernels on all cores.

numba's own `parallel=True` aborts the process when two threads enter it and neither TBB nor
OpenMP is installed, so the kernels release the GIL and ordinary threads call them.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (numba multiplies with SciPy's BLAS: load it, to limit it too)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_usable_cores = cache(cpu_count)
_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The limit is process-wide, so fits that overlap share it and the last one lifts it."""
    global _users
    with _lock:
        if _users == 0:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()


def single_threaded_openmp() -> AbstractContextManager[object]:
    """scikit-learn's threads add up in whatever order they finish."""
    limit: AbstractContextManager[object] = _openmp_controller().limit(limits=1, user_api="openmp")
    return limit


@cache
def _openmp_controller() -> ThreadpoolController:
    """Finding the loaded libraries takes longer than a small fit, so it is done once."""
    import sklearn  # noqa: F401  (loads its OpenMP)

    return ThreadpoolController()


@contextmanager
def workers(n_threads: int | None) -> Iterator[ThreadPoolExecutor]:
    """A pool of `n_threads` threads, or one for each usable core, that BLAS does not fight."""
    size = _usable_cores() if n_threads is None else n_threads
    with single_threaded_blas(), ThreadPoolExecutor(size) as pool:
        yield pool
