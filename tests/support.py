"""Helpers that several test modules share."""

from banksom.features.clients import select_clients
from banksom.features.partials import build_partials
from banksom.features.tables import write_features
from banksom.ledger import ingest


def compute_features(run):
    """Run the stages up to the features, without Prefect or the gates."""
    ledger = ingest(run.settings, run.workspace)
    partials = build_partials(run.settings, run.workspace, ledger, run.month)
    select_clients(run, partials)
    write_features(run, ledger, partials)


def snapshot(results):
    """Every published file's content, by its path."""
    return {
        path.relative_to(results): path.read_bytes()
        for month in results.iterdir()
        for path in month.rglob("*")
        if path.is_file()
    }
