"""The feature tables, built a bucket at a time so that memory stays bounded."""

from collections.abc import Sequence
from contextlib import ExitStack

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.catalogue import FEATURES, Feature, available_features
from banksom.features.clients import eligible_file
from banksom.features.gate import measure
from banksom.features.partials import Partials
from banksom.io.database import Database, connect
from banksom.io.parquet import parquet_writer
from banksom.ledger import Ledger, load_client_table
from banksom.parallel import map_in_order
from banksom.run import Run


def write_features(run: Run, ledger: Ledger, partials: Partials) -> pd.DataFrame:
    """Write each horizon's features, and return the measurements that their gate judges."""
    inputs = set(ledger.inputs(run.month))
    has_client_table = load_client_table(
        run.settings, run.month, run.client_table, run.workspace.scratch
    )
    if has_client_table and "quality_banking" in pq.read_schema(run.client_table).names:
        inputs.add("quality_banking")
    features = available_features(inputs)
    absent = [feature for feature in FEATURES.values() if feature not in features]
    run.note("absent_features", {f.name: sorted(set(f.needs) - inputs) for f in absent})

    measurements, unlisted_clients = [], 0
    with ExitStack() as stack:
        writers = {
            horizon: stack.enter_context(parquet_writer(run.features(horizon)))
            for horizon in run.settings.features.horizons
        }
        for tables, measured, unlisted in map_in_order(
            lambda bucket: _bucket_features(run, partials, bucket, features),
            range(partials.buckets),
            run.settings.resources.workers(partials.buckets),
        ):
            for horizon, table in tables.items():
                writers[horizon](table)
            measurements += measured
            unlisted_clients += unlisted
    if "quality_banking" in inputs:
        run.note("clients_without_quality_banking", unlisted_clients)
    return pd.concat(measurements).groupby("place", sort=False, as_index=False).sum()


def _bucket_features(
    run: Run, partials: Partials, bucket: int, features: Sequence[Feature]
) -> tuple[dict[int, pa.Table], list[pd.DataFrame], int]:
    settings = run.settings
    tables, measurements = {}, []
    with connect(settings.resources.share(partials.buckets), run.workspace.scratch) as db:
        db.define("features/macros")
        db.view("eligible", [eligible_file(run, bucket)])
        _view_client_table(run, db, features)
        db.table("features/quality")
        quality = db.connection.table("quality").select("quality_banking").to_arrow_table()
        for horizon in settings.features.horizons:
            db.view("partials", partials.files(run.month.window(horizon), bucket))
            window = {"as_of": run.month.index, "horizon": horizon}
            db.table("features/window_totals", **window)
            table = db.arrow(
                "features/features", **window, money_scale=settings.features.money_scale
            )
            table = table.sort_by("client_id")  # DuckDB is slower at sorting rows this wide
            columns = {feature.name: table[feature.name].cast(pa.float64()) for feature in features}
            measurements.append(measure(columns, horizon, quality.num_rows))
            named = {feature.column(horizon): columns[feature.name] for feature in features}
            tables[horizon] = pa.table({"client_id": table["client_id"], **named})
    return tables, measurements, quality["quality_banking"].null_count


def _view_client_table(run: Run, db: Database, features: Sequence[Feature]) -> None:
    if FEATURES["Quality_Banking"] in features:
        db.view("client_table", [run.client_table])
    else:
        schema = pa.schema({"client_id": pa.string(), "quality_banking": pa.int8()})
        db.connection.register("client_table", schema.empty_table())
