import subprocess
import sys

from tests.commands import command_environment
from tests.suites.support import expect, write_suite

PROGRAM = """
import sys, time
from pathlib import Path
from banksom.cli.loading import loading_ahead
from banksom.suites.reading import read_suite

with loading_ahead():
    while "great_expectations" not in sys.modules:
        time.sleep(0.01)
    print(len(read_suite(Path(sys.argv[1])).checks))
"""


def test_a_suite_is_read_while_great_expectations_is_half_loaded(tmp_path):
    suite = write_suite(tmp_path, "ledger", expect("column_values_to_not_be_null", "amount"))
    command = [sys.executable, "-c", PROGRAM, suite]
    assert subprocess.check_output(command, env=command_environment(), timeout=300) == b"1\n"
