"""Prefect sends task records and logs from background threads."""

from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker

FLUSH_SECONDS = 20


def flush_records() -> None:
    """Call this before the server stops."""
    EventsWorker.drain_all(timeout=FLUSH_SECONDS, at_exit=False)
    APILogWorker.drain_all(timeout=FLUSH_SECONDS, at_exit=False)
