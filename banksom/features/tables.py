"""The feature tables, built a part of a bucket at a time so that memory stays bounded."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.arrays import Floats
from banksom.catalogue import column_name
from banksom.errors import BanksomError
from banksom.features.categories import Categories
from banksom.features.client_columns import ClientColumns
from banksom.features.client_months import ClientMonths
from banksom.features.clients import Clients
from banksom.features.gate import measure
from banksom.features.own import own_columns, sandbox
from banksom.features.partials import Partials
from banksom.features.short_windows import by_length, hide_early_months, list_windows
from banksom.features.store import FeatureTables
from banksom.io.database import Database, connect
from banksom.io.parquet import parquet_writer
from banksom.ledger import Ledger, load_client_table, require_matching_clients
from banksom.months import Month
from banksom.settings import Settings
from banksom.settings.resources import Resources
from banksom.workers import spread

CLIENTS_PER_GB = 20_000


def write_features(
    settings: Settings,
    ledger: Ledger,
    partials: Partials,
    clients: Clients,
    as_of: Month,
    standing: list[str],
    model_horizon: int,
    folder: Path,
    work: Path,
) -> tuple[FeatureTables, pd.DataFrame]:
    """Write each horizon's features in `folder`. Also gives what their gate judges.

    `standing` are the features of the standing model.
    """
    client_table = checked_client_table(settings, ledger, as_of, work)
    of_clients = ClientColumns(settings, client_table, standing)
    inputs = ledger.inputs(as_of) | ({"quality_banking"} if of_clients.has_quality else set())
    catalogue, horizons = settings.features.catalogue, settings.features.horizons
    with connect(settings.resources, work) as db:
        known = standing if "category" in inputs else []
        categories = Categories(db, catalogue, partials, as_of.window(horizons[-1]), known)
    catalogue = catalogue.adding([*categories.features, *of_clients.features])
    names = [feature.name for feature in catalogue.available(inputs)]
    if not any(catalogue[name].is_modelled for name in names):
        raise BanksomError("features.exclude leaves no feature to segment by. Narrow its patterns.")

    def build(
        part: tuple[int, slice], resources: Resources
    ) -> tuple[dict[int, pa.Table], list[pd.DataFrame], int]:
        bucket, chosen = part
        ids = pq.read_table(clients.eligible[bucket])["client_id"].sort()[chosen]
        ids = pa.chunked_array([ids.combine_chunks()])
        constant, unlisted = of_clients.columns(ids)
        tables, measured = {}, []
        with connect(resources, work) as db:
            months = ClientMonths(db, partials.files(as_of.window(horizons[-1]), bucket), ids)
            by_horizon = {}
            for horizon in horizons:
                window = as_of.window(horizon)
                db.connection.register("partials", months.since(window[0]))
                by_horizon[horizon] = _standard_columns(db, settings, window, ids)
        for horizon, spending in categories.sum_up(bucket, as_of, horizons, ids):
            window, standard = as_of.window(horizon), by_horizon[horizon]
            columns = standard | constant | categories.columns(*spending, standard["Val_Dt_Tran"])
            columns |= _own_columns(settings, partials, bucket, window, ids)
            measured.append(measure(catalogue, columns, names, horizon, len(ids)))
            named = {column_name(name, horizon): columns[name] for name in names}
            tables[horizon] = pa.table({"client_id": ids, **named})
        return tables, measured, unlisted

    def build_short(bucket: int, resources: Resources) -> pa.Table | None:
        windows = all_windows.filter(pc.field("bucket") == bucket).drop_columns("bucket")
        if not len(windows):
            return None
        whole, ids = as_of.window(model_horizon), windows["client_id"]
        with connect(resources, work) as db:
            numbers = hide_early_months(db, partials.files(whole, bucket), windows, as_of)
            columns = _standard_columns(db, settings, whole, numbers)
        lengths, distinct = by_length(windows), pa.chunked_array([ids.unique()])
        sums, own = [], []
        for months, spending in categories.sum_up(bucket, as_of, [*lengths], distinct):
            places = pc.index_in(lengths[months], value_set=distinct).to_numpy()
            sums.append(np.stack(spending)[:, :, places])
            own.append(_own_columns(settings, partials, bucket, whole[-months:], lengths[months]))
        spent, payments = np.concatenate(sums, axis=2)
        columns |= categories.columns(spent, payments, columns["Val_Dt_Tran"])
        columns |= of_clients.columns(ids)[0]
        columns |= {name: np.concatenate([each[name] for each in own]) for name in own[0]}
        named = {column_name(name, model_horizon): columns[name] for name in names}
        return pa.table({**dict(zip(windows.column_names, windows.columns, strict=True)), **named})

    files = {horizon: folder / f"features_l{horizon}m.parquet" for horizon in horizons}
    measurements, unlisted_clients = [], 0
    buckets, parts = range(partials.buckets), _parts(clients, settings.resources)
    with ExitStack() as stack:
        writers = {months: stack.enter_context(parquet_writer(files[months])) for months in files}
        for tables, measured, unlisted in spread("features", build, parts, settings.resources):
            for horizon, table in tables.items():
                writers[horizon](table)
            measurements += measured
            unlisted_clients += unlisted
    all_windows = list_windows(settings, clients, model_horizon, work)
    short_file = work / "short_windows.parquet"
    with parquet_writer(short_file) as write:
        for table in filter(None, spread("features", build_short, buckets, settings.resources)):
            write(table)
    written = FeatureTables(
        files,
        client_table,
        catalogue.absent(inputs),
        unlisted_clients if of_clients.has_quality else None,
        catalogue,
        short_file if len(all_windows) else None,
    )
    return written, pd.concat(measurements).groupby("place", sort=False, as_index=False).sum()


def _parts(clients: Clients, resources: Resources) -> list[tuple[int, slice]]:
    """Buckets are sized by their rows, so one of quiet clients holds too many to take at once."""
    size = int(CLIENTS_PER_GB * resources.memory_gb)
    return [
        (bucket, slice(start, start + size))
        for bucket, file in enumerate(clients.eligible)
        for start in range(0, pq.read_metadata(file).num_rows, size)
    ]


def checked_client_table(
    settings: Settings, ledger: Ledger, as_of: Month, work: Path
) -> Path | None:
    table = work / "client_table.parquet"
    if not load_client_table(settings, ledger.client_file, as_of, table, work):
        return None
    require_matching_clients(settings, ledger, as_of, table, work)
    return table


def _standard_columns(
    db: Database, settings: Settings, window: list[Month], ids: pa.ChunkedArray
) -> dict[str, Floats]:
    db.define("features/macros")
    table = db.arrow(
        "features/features",
        as_of=window[-1].index,
        horizon=len(window),
        last_day=window[-1].last_day,
        window_days=sum(month.days for month in window),
        money_scale=settings.features.money_scale,
    )
    # A client that the query lost gets NaN, which stops the gate.
    table = table.take(pc.index_in(ids, value_set=table["client_id"])).drop_columns("client_id")
    return {name: table[name].cast(pa.float64()).to_numpy() for name in table.column_names}


def _own_columns(
    settings: Settings, partials: Partials, bucket: int, window: list[Month], ids: pa.ChunkedArray
) -> dict[str, Floats]:
    if not settings.features.own:
        return {}
    months = []
    for month in (month for month in window if month in partials.folders):
        table = pq.read_table(partials.of(month, bucket).own)
        table = table.set_column(0, "client_number", pc.index_in(table["client_id"], value_set=ids))
        table = table.append_column("month", pa.repeat(month.first_day, len(table)))
        months.append(table.filter(table["client_number"].is_valid()))
    with sandbox(settings) as db:
        return own_columns(db, settings.features, pa.concat_tables(months), len(ids))
