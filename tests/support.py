"""Helpers that several test modules share."""

from banksom.features.clients import select_clients
from banksom.features.partials import build_bucket, plan_partials
from banksom.features.tables import write_features
from banksom.ledger import ingest
from banksom.ledger.clients import checked_client_table
from banksom.modelling.samples import published_horizon


def compute_features(run, standing=()):
    """The clients and the features of a run, without Prefect or the gates."""
    settings, month = run.settings, run.month
    ledger = ingest(settings, run.workspace)
    partials = plan_partials(settings, run.workspace, ledger, month)
    for bucket in range(partials.buckets):
        build_bucket(settings, run.workspace, ledger, partials, bucket)
    folders, model = (run.folder, run.work), ([*standing], published_horizon(settings))
    clients = select_clients(settings, partials, month, *folders)
    table = checked_client_table(settings, ledger, month, run.work)
    features, _ = write_features(
        settings, ledger, partials, clients, table, month, *model, *folders
    )
    return clients, features


def snapshot(results):
    """Every published file's content, by its path."""
    return {
        path.relative_to(results): path.read_bytes()
        for month in results.iterdir()
        for path in month.rglob("*")
        if path.is_file()
    }
