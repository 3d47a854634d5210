"""What the commands that run flows share: Prefect's start and end, and the signals."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from banksom.cli.loading import importing, load_for_gates, load_for_stages
from banksom.deployments.server import Server, connected
from banksom.errors import BanksomError
from banksom.io.remote.secrets import block_name
from banksom.second_process import aside, second_process
from banksom.settings.places import Address
from banksom.settings.resources import Resources
from banksom.workspace import Workspace

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def prefect_running(
    workspace: Workspace, port: int | None = None, meanwhile: Callable[[], None] = lambda: None
) -> Iterator[Server | None]:
    """The server starts on one core while `meanwhile` and the imports run on another."""
    # A failure reaches the terminal once, as a message. The UI has Prefect's whole log.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with connected(workspace.prefect, port) as server:
        meanwhile()
        with importing():
            import banksom.flows.monthly  # noqa: F401
        from prefect.context import refresh_global_settings_context

        from banksom.tasks.records import RunCancelled, flush_records

        refresh_global_settings_context()  # in case Prefect was imported before we chose a server
        with _plain_server_errors(server):
            if server:
                server.wait_until_ready()
            _require_access()
            try:
                yield server
            except RunCancelled as cancellation:
                raise BanksomError(str(cancellation)) from None
            finally:
                flush_records()


@contextmanager
def ready_for_stages(
    workspace: Workspace, resources: Resources, meanwhile: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """With Prefect and, if there is room, a second process. Only on Linux is a fork safe."""

    def load() -> None:
        meanwhile()
        load_for_stages()

    has_second = resources.workers(2) > 1 and sys.platform == "linux"
    with (
        prefect_running(workspace, meanwhile=load),
        second_process() if has_second else nullcontext(),
    ):
        aside(load_for_gates)  # this process needs it only for the bank's own checks
        yield


def read_secret_blocks(addresses: Sequence[Address], workspace: Workspace) -> None:
    """For a command that runs no flow, and so starts Prefect only if it needs a block."""
    if any(map(block_name, addresses)):
        workspace.create()
        with prefect_running(workspace):
            from banksom.tasks.secrets import load_secrets

            load_secrets(addresses)


def stop_on_signals(grace_seconds: float) -> None:
    """A signal unwinds the command, but a query or a fit in progress cannot hold that up for long.

    Ending abruptly is safe: the server follows us, and the next run clears what is left.
    """

    def watch() -> None:
        while (number := received.recv(1)[0]) not in STOP_SIGNALS:
            pass
        time.sleep(grace_seconds)
        os._exit(128 + number)

    received, sent = socket.socketpair()
    sent.setblocking(False)
    signal.set_wakeup_fd(sent.detach())
    threading.Thread(target=watch, daemon=True).start()
    for number in STOP_SIGNALS[1:]:
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup has it ignored
            signal.signal(number, signal.default_int_handler)


def _require_access() -> None:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        client.read_flows(limit=1)


@contextmanager
def _plain_server_errors(server: Server | None) -> Iterator[None]:
    import httpx

    try:
        yield
    except httpx.HTTPError as error:
        status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
        fault = f"answered {status}" if status else "does not answer"
        if server is None:
            raise BanksomError(
                f"The Prefect server in PREFECT_API_URL {fault}. Check that it is up and that "
                "PREFECT_API_AUTH_STRING is its password, or unset PREFECT_API_URL."
            ) from None
        remedy = (
            f"{server.password_file} has changed since `banksom serve` started. Restart it."
            if status == httpx.codes.UNAUTHORIZED
            else server.remedy
        )
        raise BanksomError(f"Prefect's server {fault}. {remedy}") from None
