"""labels.parquet, and what its gate judges."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from banksom.features.clients import Clients
from banksom.io.database import Database
from banksom.records import Names, Renaming, StageResult
from banksom.tracking.assignment import Assignment
from banksom.tracking.history import History
from banksom.workspace.results import LABELS_FILE

NO_LABELS = pa.schema({"client_id": pa.string(), "segment": pa.int16()}).empty_table()


@dataclass(frozen=True)
class Labels(StageResult):
    file: Path
    names: Names
    feature_profiles: Path
    """The features' rows of profiles.csv, which the names were made from."""
    renamed: list[Renaming]


def write_labels(
    db: Database,
    clients: Clients,
    assignment: Assignment,
    names: Names,
    history: History,
    file: Path,
) -> None:
    db.view("clients", [clients.statuses])
    db.view("assigned", [assignment.file])
    db.view("joiners", [assignment.joiners])
    shown = {"segment": list(names.shown), "segment_name": list(names.shown.values())}
    db.connection.register("names", pa.table(shown))
    if history.previous:
        db.view("previous", [history.previous.verified(LABELS_FILE)])
    else:
        db.connection.register("previous", NO_LABELS)
    db.write("tracking/labels", file)


def measure_labels(db: Database, clients: Clients, file: Path, k: int) -> pd.DataFrame:
    db.view("clients", [clients.statuses])
    db.view("labels", [file])
    return db.frame("tracking/labels_counts", k=k)
