"""The windows from which joiners get a provisional segment, and those that teach how."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from banksom.features.clients import Clients
from banksom.io.database import connect
from banksom.settings import Settings

ESTABLISHED_CLIENTS = 1000
"""So many have their early months hidden, whatever the size of the bank."""


def list_windows(settings: Settings, clients: Clients, horizon: int, work: Path) -> pa.Table:
    """`client_id`, `bucket`, `months` and `is_joiner`, shortest first. Empty without joiners."""
    with connect(settings.resources, work) as db:
        db.view("clients", [clients.statuses])
        return db.arrow("features/short_windows", horizon=horizon, size=ESTABLISHED_CLIENTS)


def by_length(windows: pa.Table) -> dict[int, pa.ChunkedArray]:
    """The clients of each length of window, in the table's order."""
    lengths = windows["months"].unique().to_pylist()
    return {m: windows.filter(pc.field("months") == m)["client_id"] for m in lengths}
