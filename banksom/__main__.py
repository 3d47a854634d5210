"""The program `banksom`, and `python -m banksom`."""

import atexit
import os
import sys
from contextlib import suppress

from banksom.cli import main


def run() -> None:
    # OpenBLAS's idle threads would spin for a tenth of a second whenever they have had work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    atexit.register(_leave_at_once)  # the first to be registered is the last to run
    try:
        main()
    except BaseException as end:
        if not isinstance(end, SystemExit) or end.code:
            atexit.unregister(_leave_at_once)
        raise


def _leave_at_once() -> None:
    """All has ended well, and Python would take a fifth of a second to unload the libraries."""
    with suppress(AttributeError, OSError):  # an output is closed or full: Python deals with that
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


if __name__ == "__main__":
    run()
