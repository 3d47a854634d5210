"""[output]: each published month's labels, delivered to a CSV file and to a table."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel, ValidationError

from banksom.errors import BanksomError
from banksom.io.atomic import replacing
from banksom.io.remote.connection import open_database
from banksom.io.remote.dialects import Access
from banksom.io.remote.secrets import find_url
from banksom.io.remote.writing import replace_month
from banksom.io.spreadsheet import write_csv
from banksom.months import Month
from banksom.operations.failures import safe_errors
from banksom.paths import printable
from banksom.settings import Settings
from banksom.workspace import Workspace
from banksom.workspace.fingerprints import fingerprint
from banksom.workspace.manifest import read_manifest
from banksom.workspace.results import Published


class OutputError(BanksomError):
    """The month is published, and the next run delivers it."""


class _Receipt(BaseModel):
    run_id: str = ""
    place: str = ""
    server: str | None = None
    """Tells when the same variable has come to name another database."""
    failure: str | None = None


def undelivered(settings: Settings, workspace: Workspace) -> dict[Month, list[str]]:
    """The published months that are owed, each with the reasons."""
    owed: dict[Month, list[str]] = {}
    for month in workspace.published_months():
        for kind, wanted in _owed(settings, workspace, month).items():
            failure = _receipt(workspace, month, kind).failure
            owed.setdefault(month, []).append(failure or f"not yet delivered to {wanted.place}")
    return owed


def deliver(settings: Settings, workspace: Workspace, month: Month) -> list[str]:
    """Returns the places that it went to. One that fails keeps no other waiting. Needs the lock."""
    writers: dict[str, Callable[[Settings, Workspace, Month], None]]
    writers = {"csv": _to_csv, "table": _to_table}
    owed, faults = _owed(settings, workspace, month), []
    for kind, receipt in owed.items():
        try:
            with safe_errors(workspace):
                writers[kind](settings, workspace, month)
        except BanksomError as error:
            faults.append(str(error))
            at = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
            receipt = _Receipt(failure=f"delivery failed at {at}: {error}")
        workspace.write_state(f"output/{month}-{kind}.json", receipt.model_dump_json())
    if faults:
        raise OutputError(
            f"{month} is published, but not delivered. {' '.join(faults)} The next run delivers it."
        )
    return [receipt.place for receipt in owed.values()]


def _owed(settings: Settings, workspace: Workspace, month: Month) -> dict[str, _Receipt]:
    output, wanted = settings.output, {}
    if not (output.csv or output.table) or not (
        manifest := read_manifest(workspace.published(month))
    ):
        return {}
    # A name without {month} is that of the latest month's file.
    if output.csv and ("{month}" in str(output.csv) or month == workspace.published_months()[-1]):
        wanted["csv"] = _Receipt(run_id=manifest.run_id, place=printable(_csv(settings, month)))
    if output.database:
        url = find_url(output.database)
        server = url and fingerprint(re.sub(r"//.*@", "//", url).partition("?")[0])
        place = f"{output.table} in {output.database}"
        wanted["table"] = _Receipt(run_id=manifest.run_id, place=place, server=server)
    return {
        k: each for k, each in wanted.items() if not _covers(_receipt(workspace, month, k), each)
    }


def _covers(kept: _Receipt, wanted: _Receipt) -> bool:
    is_same_server = wanted.server in (None, kept.server)
    return (kept.run_id, kept.place) == (wanted.run_id, wanted.place) and is_same_server


def _receipt(workspace: Workspace, month: Month, kind: str) -> _Receipt:
    with suppress(ValidationError):  # absent or damaged, and delivering twice does no harm
        return _Receipt.model_validate_json(
            workspace.read_state(f"output/{month}-{kind}.json") or ""
        )
    return _Receipt()


def _labels(workspace: Workspace, month: Month) -> pa.Table:
    labels = Published(month, workspace.published(month)).labels()
    return labels.add_column(0, "month", pa.repeat(str(month), len(labels)))


def _csv(settings: Settings, month: Month) -> Path:
    return Path(str(settings.output.csv).replace("{month}", str(month)))


def _to_csv(settings: Settings, workspace: Workspace, month: Month) -> None:
    target, labels = _csv(settings, month), _labels(workspace, month)
    header = ",".join(labels.column_names[:2]).encode()
    try:
        with suppress(FileNotFoundError), target.open("rb") as old:
            if old.read(len(header)) not in (header, b""):
                raise BanksomError(
                    f"{printable(target)} is there already and holds no labels, so it was left "
                    "untouched. Move it, or name another file in output.csv."
                )
        with replacing(target) as draft:
            write_csv(labels.to_pandas(types_mapper=pd.ArrowDtype), draft)
            # Whoever may read the folder is meant to collect the file.
            draft.chmod(target.parent.stat().st_mode & 0o644)
            with draft.open("rb") as written:
                os.fsync(written.fileno())
    except OSError as error:
        raise BanksomError(f"Cannot write {printable(target)}: {error.strerror}.") from None


def _to_table(settings: Settings, workspace: Workspace, month: Month) -> None:
    output, labels = settings.output, _labels(workspace, month)
    assert output.database and output.table
    access = Access(settings.resources, workspace.scratch, is_writing=True)
    with open_database(output.database, access) as database:
        replace_month(database, output.table, month, labels)
