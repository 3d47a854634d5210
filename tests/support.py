"""Helpers that several test modules share."""

from banksom.features.clients import select_clients
from banksom.features.partials import build_bucket, plan_partials
from banksom.features.tables import write_features
from banksom.ledger import ingest


def compute_features(run, standing=()):
    """The clients and the features of a run, without Prefect or the gates."""
    settings, month = run.settings, run.month
    ledger = ingest(settings, run.workspace)
    partials = plan_partials(settings, run.workspace, ledger, month)
    for bucket in range(partials.buckets):
        build_bucket(settings, run.workspace, ledger, partials, bucket)
    clients = select_clients(settings, partials, month, run.work)
    folders = run.folder, run.work
    features, _ = write_features(settings, ledger, partials, clients, month, [*standing], *folders)
    return clients, features


def snapshot(results):
    """Every published file's content, by its path."""
    return {
        path.relative_to(results): path.read_bytes()
        for month in results.iterdir()
        for path in month.rglob("*")
        if path.is_file()
    }
