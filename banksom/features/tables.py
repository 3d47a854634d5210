"""The feature tables, built a part of a bucket at a time so that memory stays bounded."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.arrays import Floats
from banksom.catalogue import column_name
from banksom.catalogue.features import TENURE
from banksom.errors import BanksomError
from banksom.features.categories import Categories
from banksom.features.client_columns import ClientColumns
from banksom.features.clients import Clients
from banksom.features.gate import measure
from banksom.features.own import own_columns, sandbox
from banksom.features.partials import Partials
from banksom.features.short_windows import by_length, list_windows
from banksom.features.store import FeatureTables
from banksom.features.window_totals import add_up
from banksom.io.database import Database, connect
from banksom.io.parquet import parquet_writer
from banksom.ledger import Ledger, load_client_table, require_matching_clients
from banksom.months import Month
from banksom.settings import Settings
from banksom.settings.resources import Resources
from banksom.workers import spread

CLIENTS_PER_GB = 20_000
WINDOW_KEYS = ("client_id", "months", "is_joiner")


class _Part(NamedTuple):
    tables: dict[int, pa.Table]
    short_windows: pa.Table | None
    """A bucket's come with its first part."""
    measured: list[pd.DataFrame]
    unlisted_clients: int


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
    all_windows = list_windows(settings, clients, model_horizon, work)

    def build(part: tuple[int, slice], resources: Resources) -> _Part:
        bucket, chosen = part
        ids = pq.read_table(clients.eligible[bucket])["client_id"][chosen]
        windows = all_windows.filter((pc.field("bucket") == bucket) & (chosen.start == 0))
        whole, short = [(months, ids) for months in horizons], [*by_length(windows).items()]
        totals = add_up(partials, bucket, as_of, whole + short)
        spending = categories.sum_up(bucket, as_of, whole + short)
        own = [
            _own_columns(settings, partials, bucket, as_of.window(months), listed)
            for months, listed in whole + short
        ]
        constant, unlisted = of_clients.columns(ids)

        def features(horizon: int, among: slice) -> dict[str, Floats]:
            """Of some of the windows, one below the other."""
            table = pa.concat_tables(totals[among])
            columns = _standard_columns(db, settings, as_of.window(horizon), table)
            spent, payments = np.concatenate(spending[among], axis=2)
            columns |= categories.columns(spent, payments, columns["Val_Dt_Tran"])
            return columns | {n: np.concatenate([each[n] for each in own[among]]) for n in own[0]}

        def named(columns: dict[str, Floats], horizon: int) -> dict[str, Floats]:
            return {column_name(name, horizon): columns[name] for name in names}

        tables, measured, of_short = {}, [], None
        with connect(resources, work) as db:
            db.define("features/macros")
            for number, horizon in enumerate(horizons):
                columns = features(horizon, slice(number, number + 1)) | constant
                measured.append(measure(catalogue, columns, names, horizon, len(ids)))
                tables[horizon] = pa.table({"client_id": ids, **named(columns, horizon)})
            if short:
                columns = features(model_horizon, slice(len(whole), None))
                columns |= of_clients.columns(windows["client_id"])[0]
                columns[TENURE] = windows["months"].to_numpy().astype(float)  # as if they joined
                keys = {name: windows[name] for name in WINDOW_KEYS}
                of_short = pa.table(keys | named(columns, model_horizon))
        return _Part(tables, of_short, measured, unlisted)

    files = {horizon: folder / f"features_l{horizon}m.parquet" for horizon in horizons}
    measurements, unlisted_clients = [], 0
    short_file, parts = work / "short_windows.parquet", _parts(clients, settings.resources)
    with ExitStack() as stack:
        writers = {months: stack.enter_context(parquet_writer(files[months])) for months in files}
        write_short = stack.enter_context(parquet_writer(short_file))
        for part in spread("features", build, parts, settings.resources):
            for horizon, table in part.tables.items():
                writers[horizon](_without_nulls(table))
            if part.short_windows:
                write_short(part.short_windows)
            measurements += part.measured
            unlisted_clients += part.unlisted_clients
    written = FeatureTables(
        files,
        client_table,
        catalogue.absent(inputs),
        unlisted_clients if of_clients.has_quality else None,
        catalogue,
        short_file if len(all_windows) else None,
    )
    return written, pd.concat(measurements).groupby("place", sort=False, as_index=False).sum()


def _without_nulls(table: pa.Table) -> pa.Table:
    """Columns that are declared so are written and read a sixth faster."""
    return pa.table(table.columns, schema=pa.schema(f.with_nullable(False) for f in table.schema))


def _parts(clients: Clients, resources: Resources) -> list[tuple[int, slice]]:
    """Buckets are sized by their rows, so one of quiet clients holds too many to take at once."""
    size = int(CLIENTS_PER_GB * resources.memory_gb)
    return [
        (bucket, slice(start, start + size))
        for bucket, file in enumerate(clients.eligible)
        for start in range(0, pq.read_metadata(file).num_rows or 1, size)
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
    db: Database, settings: Settings, window: list[Month], totals: pa.Table
) -> dict[str, Floats]:
    db.connection.register("totals", totals)
    table = db.arrow(
        "features/features",
        as_of=window[-1].index,
        horizon=len(window),
        last_day=window[-1].last_day,
        window_days=sum(month.days for month in window),
        money_scale=settings.features.money_scale,
    )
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
