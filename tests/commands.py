"""Running the command line as a user does."""

import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
BANKSOM = [sys.executable, "-P", "-m", "banksom"]


def command_environment(*paths):
    """This checkout comes first on the path, whichever copy of the package is installed."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [CHECKOUT, *paths]))}


def banksom(*arguments, cwd=None, env=None, code=0):
    """Run a command, and check its exit code and that it shows no traceback.

    `run` and `backfill` use the shared server once a test has asked for `prefect_server`.
    """
    done = subprocess.run(
        [*BANKSOM, *map(str, arguments)],
        cwd=cwd,
        env=env or command_environment(),
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
    return done
