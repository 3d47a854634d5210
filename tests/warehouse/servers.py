"""A real PostgreSQL and a real S3 server on loopback, and a line to them that can be cut."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

LOOPBACK = "127.0.0.1"
PASSWORD = "Tr0ub4dor-3"
# Debian keeps the server off the path, and .ci/run puts what it installs beside the environment.
FOLDERS = [*Path("/usr/lib/postgresql").glob("*/bin"), Path(sys.prefix, "servers", "bin")]


def program(name):
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, FOLDERS)]))


def has_s3_server():
    rclone = program("rclone")
    return (
        rclone
        and b" s3 " in subprocess.run([rclone, "serve", "--help"], capture_output=True).stdout
    )


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _running(command, is_ready, **options):
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + 60
            while not is_ready(os.pread(log.fileno(), 1 << 16, 0)):
                assert process.poll() is None and time.monotonic() < deadline, os.pread(
                    log.fileno(), 1 << 16, 0
                )
                time.sleep(0.05)
            yield
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(30)


@dataclass(frozen=True)
class Postgres:
    port: int

    def url(self, password=PASSWORD, port=None, user="bank"):
        return f"postgresql://{user}:{password}@{LOOPBACK}:{port or self.port}/postgres"

    def sql(self, statements):
        """Through psql, which shares no code with banksom. Returns the rows as text."""
        options = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "-vON_ERROR_STOP=1"]
        done = subprocess.run(
            [program("psql"), *options, self.url()],
            input=statements,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()


@contextmanager
def postgres_server():
    as_user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if as_user:
            shutil.chown(folder, **as_user)
        made = ["-D", "data", "-U", "bank", "--pwfile=password", "-A", "scram-sha-256"]
        made += ["--no-sync", "--no-locale", "-E", "UTF8"]
        subprocess.run(
            [program("initdb"), *made], cwd=folder, check=True, capture_output=True, **as_user
        )
        port = free_port()
        # Its own zone is neither the bank's nor UTC, so that relying on it shows.
        served = ["-D", "data", "-h", LOOPBACK, "-p", str(port), "-k", "", "-F"]
        served += ["-c", "timezone=America/Lima"]
        with _running(
            [program("postgres"), *served],
            lambda log: b"ready to accept" in log,
            cwd=folder,
            **as_user,
        ):
            yield Postgres(port)


@dataclass(frozen=True)
class S3:
    port: int
    folder: Path
    """Each folder in it is a bucket."""

    def environment(self, port=None):
        return {
            "AWS_ACCESS_KEY_ID": "bank",
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_REGION": "us-east-1",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{port or self.port}",
            "AWS_ENDPOINT_URL_S3": f"http://{LOOPBACK}:{port or self.port}",
            "AWS_EC2_METADATA_DISABLED": "true",
        }


@contextmanager
def s3_server(folder):
    port = free_port()
    served = ["serve", "s3", folder, "--addr", f"{LOOPBACK}:{port}", "--dir-cache-time", "0s"]
    served += ["--auth-key", f"bank,{PASSWORD}", "--config", ""]
    with _running([program("rclone"), *served], lambda log: b"Starting s3 server" in log):
        yield S3(port, folder)


class Line:
    """Passes connections on to `port`, counts what comes back, and goes dead after `most` bytes."""

    def __init__(self, port, most=float("inf")):
        self.target, self.most, self.received = port, most, 0
        self.listener = socket.create_server((LOOPBACK, 0))
        self.port = self.listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self):
        with suppress(OSError):
            while near := self.listener.accept()[0]:
                far = socket.create_connection((LOOPBACK, self.target))
                for ends in ((near, far, False), (far, near, True)):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, sink, is_answer):
        with suppress(OSError), source:
            while (data := source.recv(4096)) and self.received < self.most:
                self.received += len(data) * is_answer
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
