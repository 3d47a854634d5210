"""Prefect's server as a child process: `server_process.py temporary|lasting SOCKET`.

Unlike `prefect server start`, it serves a socket that the parent opened, stops when its standard
input closes, and stores the task records that it has received before it stops.
"""

import asyncio
import gc
import os
import socket
import sys
import threading
import time
from pathlib import Path

from filelock import FileLock

from banksom.deployments.server_database import prepare_database

ONE_OFF_SETTINGS = {
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",  # it would import every plug-in
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_UI_ENABLED": "false",
}
USED_BY_RUNS = {"/admin", "/artifacts", "/csrf-token", "/events", "/flow_runs", "/flows", "/logs"}
ORPHAN_SECONDS = 20


def main(kind: str, descriptor: str) -> None:
    is_temporary = kind == "temporary"
    if is_temporary:
        os.environ.update(ONE_OFF_SETTINGS)
    has_database, should_stop = threading.Event(), threading.Event()
    threading.Thread(target=_follow_parent, args=(has_database, should_stop), daemon=True).start()

    gc.disable()  # the imports make millions of objects that live for good
    import uvicorn
    from prefect.server.api import server as prefect_server

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            has_database.set()
            with FileLock("migration.lock"):
                await prepare_database(Path("prefect.db"))
                await super().startup(sockets)
            gc.freeze()
            gc.enable()

        async def on_tick(self, counter: int) -> bool:
            if should_stop.is_set():
                await _events_are_consumed(self.server_state.tasks)
                return True
            return await super().on_tick(counter)

    # FastAPI builds the routes of each router that it tries for a request, which takes time.
    routers = sorted(prefect_server.API_ROUTERS, key=lambda each: each.prefix not in USED_BY_RUNS)
    prefect_server.API_ROUTERS = tuple(routers)  # type: ignore[assignment]
    app = prefect_server.create_app(ephemeral=is_temporary)
    if not is_temporary:
        from banksom.deployments.reports import report_route
        from banksom.workspace import Workspace

        workspace = Workspace(Path(os.environ["PREFECT_HOME"]).parent)
        app.routes.insert(0, report_route(workspace, os.environ["PREFECT_API_AUTH_STRING"]))
    config = uvicorn.Config(app, log_level="warning", lifespan="on", timeout_graceful_shutdown=2)
    Server(config).run([socket.socket(fileno=int(descriptor))])
    os._exit(0)  # the database is closed, and unloading the modules would take a second


def _follow_parent(has_database: threading.Event, should_stop: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    should_stop.set()
    # Before it opens the database the server has nothing to lose, and it must never linger.
    if has_database.is_set():
        time.sleep(ORPHAN_SECONDS)
    os._exit(1)


async def _events_are_consumed(requests: set[asyncio.Task[None]]) -> None:
    """Tasks are recorded from a queue of events, which Prefect drops when it stops."""
    from prefect.server.utilities.messaging.memory import Topic

    if requests:  # one of them may still be bringing events
        await asyncio.wait(requests, timeout=0.1)
    while any(not each._queue.empty() for each in Topic.by_name("events")._subscriptions):
        await asyncio.sleep(0.05)


if __name__ == "__main__":
    main(*sys.argv[1:])
