"""`banksom run` with two Dask workers that have a network namespace each and no sight of the bank.

It runs inside a namespace of its own, so the scheduler and the workers are on no real network.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from tests.commands import BANKSOM, CHECKOUT, command_environment

SCHEDULER_HOST, PORT = "10.77.0.1", 8786
SCHEDULER = f"tcp://{SCHEDULER_HOST}:{PORT}"
UNSHARE = ["unshare", "--map-root-user", "--net"]
WORKER = """
    echo ready; read linked
    mount -t tmpfs hidden "$1"
    ip address add "$2"/24 dev worker; ip link set worker up; ip link set lo up
    ip route add {host} dev worker
    exec "$3" -m distributed.cli.dask_worker {scheduler} --host "$2" --nthreads 1 \
        --no-nanny --no-dashboard --memory-limit 0 --local-directory "$1"
"""


def is_possible():
    tried = [*UNSHARE, "--mount", "ip", "link", "add", "type", "veth"]
    has_programs = shutil.which("unshare") and shutil.which("ip")
    return has_programs and not subprocess.run(tried, capture_output=True).returncode


def run_on_two_workers(config, workspace, *options, kill_during=""):
    """The spans of time that the workers computed, by the title of the task, and other facts."""
    arguments = [config, workspace, kill_during, *options]
    environment = command_environment()
    done = subprocess.run(
        [*UNSHARE, sys.executable, "-m", __name__, *map(str, arguments)],
        cwd=CHECKOUT,
        env={name: value for name, value in environment.items() if "PREFECT_" not in name},
        capture_output=True,
        text=True,
    )
    assert not done.returncode, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def ip(*commands):
    for command in commands:
        subprocess.run(["ip", *command.split()], check=True)


def start_worker(number, hidden):
    script = WORKER.format(host=SCHEDULER_HOST, scheduler=SCHEDULER)
    values = [hidden, f"10.77.{number}.2", sys.executable]
    worker = subprocess.Popen(
        ["unshare", "--net", "--mount", "sh", "-ec", script, "sh", *values],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    worker.stdout.readline()
    ip(
        f"link add name to{number} type veth peer name worker netns {worker.pid}",
        f"link set to{number} up",
        f"route add 10.77.{number}.0/24 dev to{number}",
    )
    worker.stdin.write(b"linked\n")
    worker.stdin.flush()
    return worker


def kill_one(client, title, killed):
    pids = client.run(os.getpid)
    while not killed:
        for worker, keys in client.processing().items():
            if any(key.startswith(title) for key in keys) and not killed:
                os.kill(pids[worker], signal.SIGKILL)
                killed.append(worker)
        time.sleep(0.01)


def main(config, workspace, kill_during, *options):
    import psutil
    from distributed import Client, LocalCluster, get_task_stream

    ip("link set lo up", f"address add {SCHEDULER_HOST}/32 dev lo")
    own_config = Path(config).with_name("on-dask.toml")
    resources = f'\n[resources]\ndask_scheduler = "{SCHEDULER}"\n'
    own_config.write_text(Path(config).read_text() + resources)
    with ExitStack() as stack:
        stack.callback(own_config.unlink)
        place = {"host": SCHEDULER_HOST, "scheduler_port": PORT, "dashboard_address": None}
        cluster = stack.enter_context(LocalCluster(n_workers=0, **place))
        workers = [start_worker(number, own_config.parent) for number in (1, 2)]
        for worker in workers:
            stack.callback(worker.kill)
        client = stack.enter_context(Client(cluster))
        client.wait_for_workers(2, timeout=120)
        networks = client.run(os.readlink, "/proc/self/ns/net").values()
        facts = {
            "networks": len({*networks, str(Path("/proc/self/ns/net").readlink())}),
            "see_the_bank": any(client.run(os.path.exists, config).values()),
            "killed": [],
        }
        if kill_during:
            watched = (client, kill_during, facts["killed"])
            threading.Thread(target=kill_one, args=watched, daemon=True).start()
        idle = [sum(psutil.Process(worker.pid).cpu_times()[:2]) for worker in workers]
        with get_task_stream(client) as stream:
            run = ["run", "--config", own_config, "--workspace", workspace, *options]
            subprocess.run([*BANKSOM, *run], check=True)
        busy = [sum(psutil.Process(worker.pid).cpu_times()[:2]) for worker in workers]
        facts["processor"] = {"workers": sum(busy) - sum(idle), "run": sum(os.times()[2:4])}
    spans = defaultdict(list)
    for task in stream.data:
        computed = (each for each in task["startstops"] if each["action"] == "compute")
        spans[task["key"].rpartition("-")[0]] += [(e["start"], e["stop"]) for e in computed]
    print(json.dumps(facts | {"spans": spans}))


if __name__ == "__main__":
    main(*sys.argv[1:])
