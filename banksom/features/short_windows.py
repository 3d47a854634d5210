"""The windows from which joiners get a provisional segment, and those that teach how."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from banksom.features.clients import Clients
from banksom.io.database import Database, connect, sql_text
from banksom.months import Month
from banksom.settings import Settings

ESTABLISHED_CLIENTS = 1000
"""So many have their early months hidden, whatever the size of the bank."""


def list_windows(settings: Settings, clients: Clients, horizon: int, work: Path) -> pa.Table:
    """`client_id`, `bucket`, `months` and `is_joiner`, shortest first. Empty without joiners."""
    with connect(settings.resources, work) as db:
        db.view("clients", [clients.statuses])
        return db.arrow("features/short_windows", horizon=horizon, size=ESTABLISHED_CLIENTS)


def hide_early_months(
    db: Database, files: list[Path], windows: pa.Table, as_of: Month
) -> pa.ChunkedArray:
    """Make the view `partials`, in which each window is a client. Returns their ids."""
    ids = pa.chunked_array([np.arange(len(windows))])
    db.view("whole_partials", files)
    db.connection.register("windows", windows.append_column("window_id", ids))
    hidden = db.connection.sql(sql_text("features/hidden_months"), params={"as_of": as_of.index})
    hidden.create_view("partials")
    return ids


def by_length(windows: pa.Table) -> dict[int, pa.ChunkedArray]:
    """The clients of each length of window, in the table's order."""
    lengths = windows["months"].unique().to_pylist()
    return {m: windows.filter(pc.field("months") == m)["client_id"] for m in lengths}
