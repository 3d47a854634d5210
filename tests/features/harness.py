"""Runs the product on plain rows."""

import csv
import random
from collections import namedtuple
from datetime import UTC, datetime

import pandas as pd

from banksom.catalogue import feature_name
from banksom.months import Month
from banksom.settings import Settings
from banksom.workspace import Workspace
from banksom.workspace.run import Run
from tests.features.plain import Row
from tests.support import compute_features

Computed = namedtuple("Computed", ["clients", "features"])


def run_product(folder, rows, as_of, quality, seed=0, timed=True, **sections):
    """Scatter the rows over two files in random order, and compute their features."""
    shuffled = random.Random(seed).sample(rows, len(rows))
    if not timed:
        shuffled = [row._replace(timestamp=row.timestamp.date()) for row in shuffled]
    files = [_write(folder / f"part{part}.csv", Row._fields, shuffled[part::2]) for part in (0, 1)]
    clients = _write(folder / "clients.csv", ("client_id", "quality_banking"), quality.items())
    source = {"files": files, "clients": clients}
    return run_settings(folder, Settings.model_validate({"source": source, **sections}), as_of)


def run_settings(folder, settings, as_of, standing=()):
    """Unlike the `make_run` fixture, this lets a whole module share one run."""
    workspace = Workspace(folder / "workspace")
    workspace.create()
    run = Run(settings, workspace, Month(as_of), False, datetime.now(UTC))
    run.work.mkdir(parents=True)
    return Computed(*compute_features(run, standing))


def read_features(run, horizon):
    table = pd.read_parquet(run.features.files[horizon]).set_index("client_id")
    return table.rename(columns=feature_name).sort_index()


def read_statuses(run):
    return pd.read_parquet(run.clients.statuses).set_index("client_id")["status"].to_dict()


def _write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path
