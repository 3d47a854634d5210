"""Telling people, through the Prefect notification block that the settings name."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast
from weakref import WeakSet

from prefect.blocks.abstract import NotificationBlock
from prefect.blocks.core import Block
from prefect.runtime import flow_run

from banksom.errors import BanksomError
from banksom.settings import Settings
from banksom.settings.operations import Event
from banksom.tasks.logs import announce
from banksom.workspace.manifest import Manifest

# A month's failure passes through the backfill or the monthly run that started it.
_told: WeakSet[BanksomError] = WeakSet()


@contextmanager
def telling_of_failure(settings: Settings) -> Iterator[None]:
    try:
        yield
    except BanksomError as error:
        if error not in _told:
            _told.add(error)
            notify(settings, "failure", f"banksom: {flow_run.name} failed", str(error))
        raise


def tell_of_results(settings: Settings, manifest: Manifest, summary: str) -> None:
    month, drift = manifest.month, manifest.drift
    if drift and drift.drifted and "drift" in settings.notifications.on:
        outcome = "refitted" if manifest.model.refitted else "kept"
        if manifest.candidate:
            outcome += f", candidate {manifest.candidate.id} awaits approval"
        notify(settings, "drift", f"banksom: drift in {month}, model {outcome}", summary)
    else:
        notify(settings, "published", f"banksom: {month} is published", summary)


def notify(settings: Settings, event: Event, subject: str, body: str) -> None:
    """A notification that fails never changes the outcome of the run."""
    name = settings.notifications.block
    if not name or event not in settings.notifications.on:
        return
    try:
        import prefect.blocks.notifications  # noqa: F401  (registers the kinds of block)

        block = cast(NotificationBlock, Block.load(name))
        with block.raise_on_failure():
            cast(Any, block).notify(body, subject)
    except Exception as error:  # its message may hold the webhook's secret address
        announce(
            f"The notification through {name} was not sent ({type(error).__name__}). "
            "Check notifications.block against the Blocks page of the UI.",
            logging.WARNING,
        )
