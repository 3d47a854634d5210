"""The second process does the work, changes no result, and never outlasts the first."""

import json
import re
import signal
import subprocess
import sys
import textwrap

import psutil
import pytest
from filelock import FileLock

from banksom.simulation import simulate
from tests.commands import banksom, command_environment
from tests.operations.support import add_settings, eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux gets a second process")


def started(program, *arguments):
    imports = "import os, signal, sys, time\nfrom banksom.second_process import *\n"
    command = [sys.executable, "-c", imports + textwrap.dedent(program), *map(str, arguments)]
    pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(command, env=command_environment(), text=True, **pipes)


def test_work_comes_back_to_the_first_process_if_it_fails_there():
    program = """
        def is_aside():
            return aside(os.getpid)() != os.getpid()

        def fail():
            print("a client's value", file=sys.stderr if os.getpid() != first else sys.stdout)
            raise KeyError(os.getpid())

        first = os.getpid()
        print(is_aside())
        with second_process():
            print(is_aside())
            try:
                aside(fail)()
            except KeyError as error:
                print(error.args == (first,))
            print(is_aside())
            os.kill(aside(os.getpid)(), signal.SIGKILL)
            print(is_aside())
    """
    output, errors = started(program).communicate(timeout=120)
    assert output.splitlines() == ["False", "True", "a client's value", "True", "True", "False"]
    assert not errors


def test_a_busy_second_process_holds_no_lock_and_ends_with_the_first(tmp_path):
    program = """
        from filelock import FileLock

        def wait_for_release():
            while not os.path.exists(sys.argv[2]):
                time.sleep(0.01)

        with FileLock(sys.argv[1]), second_process():
            second, answer = aside(os.getpid)(), aside(wait_for_release)
            time.sleep(0.2)
            print(second, flush=True)
            answer()
    """
    with started(program, tmp_path / "lock", tmp_path / "release") as first:
        second = psutil.Process(int(first.stdout.readline()))
        first.send_signal(signal.SIGKILL)
        try:
            first.communicate(timeout=60)
            with FileLock(tmp_path / "lock", timeout=0):
                assert second.status() != psutil.STATUS_ZOMBIE
        finally:
            (tmp_path / "release").touch()

    def has_ended():
        try:
            return second.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert eventually(has_ended)


def test_one_process_gives_the_same_figures_and_pictures(prefect_server, tmp_path):
    bank = simulate(tmp_path / "bank", 500, 3, 5, categories=True)
    text = "[eligibility]\nmonths = 3\n[features]\nhorizons = [3]\n[resources]\nthreads = 1\n"
    add_settings(bank.config, text + '[model]\nrecipe = "kmeans"')

    def results(threads):
        bank.config.write_text(
            re.sub(r"threads = \d", f"threads = {threads}", bank.config.read_text())
        )
        banksom("run", "--config", bank.config, "--workspace", tmp_path / str(threads))
        [folder] = (tmp_path / str(threads) / "results").iterdir()
        manifest = json.loads((folder / "manifest.json").read_bytes())
        figures = {key: manifest[key] for key in ("k_choice", "stability", "support", "gates")}
        pictures = re.findall(r"data:image/png[^\"]+", (folder / "report.html").read_text())
        return figures, manifest["model"]["id"], pictures

    alone, shared = results(1), results(2)
    assert alone[0]["k_choice"]["stability"] and len(alone[2]) > 10
    assert alone == shared
