"""Finding or starting the Prefect server. Importing this module does not import Prefect."""

import http.client
import os
import re
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from banksom.errors import BanksomError
from banksom.io.atomic import replacing, write_text

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 4200
START_SECONDS = 300
STOP_SECONDS = 30

# They would lead our password, or our records, to the user's own server or database.
FOREIGN_SETTINGS = (
    "PREFECT_API_KEY",
    "PREFECT_PROFILE",
    "PREFECT_PROFILES_PATH",
    "PREFECT_API_DATABASE_CONNECTION_URL",
    "PREFECT_SERVER_API_BASE_PATH",
)


@dataclass(frozen=True)
class Server:
    """A server of ours, whose database, password and log are in `home`."""

    home: Path
    port: int

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def password_file(self) -> Path:
        return self.home / "password"

    @property
    def log(self) -> Path:
        return self.home / "server.log"

    @property
    def password(self) -> str:
        """Empty if its file is missing or damaged."""
        return _read_line(self.password_file, "[!-~]+:[ -~]+")

    @property
    def remedy(self) -> str:
        return (
            f"{self.log} says why. If it shows a damaged database, delete {self.home}, which "
            "holds Prefect's history and blocks, and no result."
        )

    def environment(self) -> dict[str, str]:
        """This process's environment, changed so that Prefect talks to this server alone."""
        kept = {name: value for name, value in os.environ.items() if name not in FOREIGN_SETTINGS}
        direct = ",".join(filter(None, [kept.get("no_proxy") or kept.get("NO_PROXY"), LOOPBACK]))
        # A temporary server has no UI: its runs are seen later, in that of `banksom serve`.
        ui = Server(self.home, _last_port(self.home) or DEFAULT_PORT)
        return kept | {
            "PREFECT_HOME": str(self.home),
            "PREFECT_API_URL": f"{self.url}/api",
            "PREFECT_API_AUTH_STRING": self.password,
            "PREFECT_UI_URL": ui.url,
            "NO_PROXY": direct,
            "no_proxy": direct,
        }

    def wait_until_ready(self) -> None:
        """The socket is open from the start, so the request waits in its queue."""
        connection = http.client.HTTPConnection(LOOPBACK, self.port, timeout=START_SECONDS)
        try:
            connection.request("GET", "/api/health")
            connection.getresponse().read()
        except (OSError, http.client.HTTPException):
            raise BanksomError(f"Prefect's server did not start. {self.remedy}") from None
        finally:
            connection.close()


@contextmanager
def connected(home: Path, port: int | None = None) -> Iterator[Server | None]:
    """Point the environment at a server that may still be starting.

    That is the one in PREFECT_API_URL (None is yielded), or else a lasting one on `port`, or else
    the one that `banksom serve` runs in `home`, or else a temporary one.
    """
    if os.environ.get("PREFECT_API_URL"):
        yield None
    elif port is None and (serving := _serving(home)):
        use_environment(serving.environment())
        yield serving
    else:
        with temporary_server(home) if port is None else lasting_server(home, port) as server:
            use_environment(server.environment())
            yield server


def use_environment(environment: Mapping[str, str]) -> None:
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment)


@contextmanager
def temporary_server(home: Path) -> Iterator[Server]:
    """Records runs, and has no UI or scheduler."""
    with _started(home, 0, "temporary") as server:
        yield server


@contextmanager
def lasting_server(home: Path, port: int) -> Iterator[Server]:
    """Has the UI and the scheduler. Commands on the same workspace find and use it."""
    with _started(home, port, "lasting") as server:
        write_text(home / "port", f"{server.port}\n")
        with FileLock(home / "port.lock"):
            yield server


def _serving(home: Path) -> Server | None:
    """The lock shows that the port is still ours: a killed server leaves its files behind."""
    if not (home / "port.lock").exists():
        return None
    try:
        with FileLock(home / "port.lock", timeout=0):
            return None
    except Timeout:
        server = Server(home, _last_port(home))
    if not (server.port and server.password):
        raise BanksomError(
            f"The file `port` or `password` in {home} is missing or damaged. Restart "
            "`banksom serve`, which writes them again."
        )
    return server


def _last_port(home: Path) -> int:
    return int(_read_line(home / "port", r"\d{1,5}") or 0)


def _read_line(path: Path, pattern: str) -> str:
    """Empty unless it matches. The line's end shows that it is whole."""
    with suppress(OSError, ValueError):
        if re.fullmatch(f"{pattern}\n", text := path.read_text(encoding="ascii")):
            return text.strip()
    return ""


@contextmanager
def _started(home: Path, port: int, kind: str) -> Iterator[Server]:
    home.mkdir(mode=0o700, exist_ok=True)
    with _listen(port) as listener:
        server = Server(home, listener.getsockname()[1])
        _ensure_password(server)
        program = Path(__file__).with_name("server_process.py")
        with server.log.open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", program, kind, str(listener.fileno())],
                cwd=home,
                env=server.environment() | _server_settings(server),
                stdin=subprocess.PIPE,  # it stops when this closes, as it does if we are killed
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno()],
                start_new_session=True,  # after Ctrl-C it must still hear how the run ended
            )
    try:
        yield server
    finally:
        try:
            process.communicate(timeout=STOP_SECONDS)
        finally:
            process.kill()
            process.wait()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise BanksomError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another "
            "with --port, or set PREFECT_API_URL to join a Prefect server that is there."
        ) from None


def _ensure_password(server: Server) -> None:
    with FileLock(server.password_file.with_suffix(".lock")):
        if not server.password:
            with replacing(server.password_file) as draft:
                draft.write_text(f"banksom:{secrets.token_urlsafe(24)}\n", encoding="ascii")
        server.password_file.chmod(0o600)


def _server_settings(server: Server) -> dict[str, str]:
    return {
        "PREFECT_SERVER_API_AUTH_STRING": server.password,
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": server.url,
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///prefect.db",
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",  # server_database.py does it
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
        # Leases held in memory crash a healthy run some minutes after a restart.
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": (
            "prefect.server.concurrency.lease_storage.filesystem"
        ),
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "100",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        # Prefect copies the UI's files before it serves them, by default inside the install.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(server.home / "ui"),
        "PREFECT_SERVER_UI_API_URL": "/api",  # relative, so that an SSH tunnel works on any port
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
    }
