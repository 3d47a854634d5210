"""The feature tables, built a bucket at a time so that memory stays bounded."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.catalogue import FEATURES, Feature, available_features
from banksom.features.clients import Clients
from banksom.features.gate import measure
from banksom.features.partials import Partials
from banksom.features.store import FeatureTables
from banksom.io.database import Database, connect
from banksom.io.parquet import parquet_writer
from banksom.ledger import Ledger, load_client_table, require_matching_clients
from banksom.months import Month
from banksom.parallel import map_in_order
from banksom.settings import Settings

NO_CLIENT_TABLE = pa.schema({"client_id": pa.string(), "quality_banking": pa.int8()}).empty_table()


def write_features(
    settings: Settings,
    ledger: Ledger,
    partials: Partials,
    clients: Clients,
    as_of: Month,
    folder: Path,
    work: Path,
) -> tuple[FeatureTables, pd.DataFrame]:
    """Write each horizon's features in `folder`. Also gives what their gate judges."""
    inputs, client_table = set(ledger.inputs(as_of)), work / "client_table.parquet"
    has_client_table = load_client_table(settings, as_of, client_table, work)
    if has_client_table:
        require_matching_clients(settings, ledger, as_of, client_table, work)
    if has_client_table and "quality_banking" in pq.read_schema(client_table).names:
        inputs.add("quality_banking")
    features = available_features(inputs)
    files = {
        months: folder / f"features_l{months}m.parquet" for months in settings.features.horizons
    }

    def build(bucket: int) -> tuple[dict[int, pa.Table], list[pd.DataFrame], int]:
        with connect(settings.resources.share(partials.buckets), work) as db:
            db.view("eligible", [clients.eligible[bucket]])
            if "quality_banking" in inputs:
                db.view("client_table", [client_table])
            else:
                db.connection.register("client_table", NO_CLIENT_TABLE)
            return _bucket_features(db, settings, partials, bucket, as_of, features)

    measurements, unlisted_clients = [], 0
    workers = settings.resources.workers(partials.buckets)
    with ExitStack() as stack:
        writers = {months: stack.enter_context(parquet_writer(files[months])) for months in files}
        for tables, measured, unlisted in map_in_order(build, range(partials.buckets), workers):
            for horizon, table in tables.items():
                writers[horizon](table)
            measurements += measured
            unlisted_clients += unlisted
    written = FeatureTables(
        files,
        client_table if has_client_table else None,
        {f.name: sorted(set(f.needs) - inputs) for f in FEATURES.values() if f not in features},
        unlisted_clients if "quality_banking" in inputs else None,
    )
    return written, pd.concat(measurements).groupby("place", sort=False, as_index=False).sum()


def _bucket_features(
    db: Database,
    settings: Settings,
    partials: Partials,
    bucket: int,
    as_of: Month,
    features: Sequence[Feature],
) -> tuple[dict[int, pa.Table], list[pd.DataFrame], int]:
    tables, measurements = {}, []
    db.define("features/macros")
    db.table("features/quality")
    quality = db.connection.table("quality").select("quality_banking").to_arrow_table()
    for horizon in settings.features.horizons:
        db.view("partials", partials.files(as_of.window(horizon), bucket))
        window = {"as_of": as_of.index, "horizon": horizon}
        db.table("features/window_totals", **window)
        table = db.arrow("features/features", **window, money_scale=settings.features.money_scale)
        table = table.sort_by("client_id")  # DuckDB is slower at sorting rows this wide
        columns = {feature.name: table[feature.name].cast(pa.float64()) for feature in features}
        measurements.append(measure(columns, horizon, quality.num_rows))
        named = {feature.column(horizon): columns[feature.name] for feature in features}
        tables[horizon] = pa.table({"client_id": table["client_id"], **named})
    return tables, measurements, quality["quality_banking"].null_count
