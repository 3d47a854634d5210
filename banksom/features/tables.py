"""The feature tables, built a part of a bucket at a time so that memory stays bounded."""

from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.arrays import Floats, Indices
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
from banksom.io.parquet import never_null, parquet_writer
from banksom.ledger import Ledger
from banksom.months import Month
from banksom.parallel import map_in_order
from banksom.reuse import reused, reusing
from banksom.settings import Settings
from banksom.settings.resources import Resources
from banksom.workers import spread

CLIENTS_PER_GB = 20_000
WINDOW_KEYS = ("client_id", "months", "is_joiner")


class _Part(NamedTuple):
    bucket: int
    ids: pa.ChunkedArray
    short_windows: pa.Table
    """A bucket's come with its first part."""
    listed_rows: Indices = np.empty(0, np.intp)
    """In the client table, of the ids and then of the short windows' clients."""


class _Built(NamedTuple):
    tables: dict[int, pa.Table]
    short_windows: pa.Table
    measured: list[pd.DataFrame]


def write_features(
    settings: Settings,
    ledger: Ledger,
    partials: Partials,
    clients: Clients,
    client_table: Path | None,
    as_of: Month,
    standing: list[str],
    model_horizon: int,
    folder: Path,
    work: Path,
) -> tuple[FeatureTables, pd.DataFrame]:
    """Write each horizon's features in `folder`. Also gives what their gate judges.

    `standing` are the features of the standing model.
    """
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

    def build(part: _Part, resources: Resources) -> _Built:
        bucket, ids, windows, listed_rows = part
        lists = [*((months, ids) for months in horizons), *by_length(windows).items()]
        # A short window is judged as one of the model's horizon, before which nothing happened.
        judged_as = [*horizons, *[model_horizon] * (len(lists) - len(horizons))]
        with reused(connect, resources, work) as db:
            totals = add_up(partials, bucket, as_of, lists)
            by_list = _standard_columns(db, settings, as_of, totals, judged_as)
        spending = categories.sum_up(bucket, as_of, lists)
        for columns, (months, of), (spent, payments) in zip(by_list, lists, spending, strict=True):
            columns |= categories.columns(spent, payments, columns["Val_Dt_Tran"])
            columns |= _own_columns(settings, partials, bucket, as_of.window(months), of)

        def table(
            keys: dict[str, pa.ChunkedArray], own: dict[str, Floats], horizon: int
        ) -> pa.Table:
            return pa.table(keys | {column_name(name, horizon): own[name] for name in names})

        tables, measured, listed = {}, [], of_clients.columns(listed_rows[: len(ids)])
        for horizon, columns in zip(horizons, by_list, strict=False):
            measured.append(measure(catalogue, columns | listed, names, horizon, len(ids)))
            tables[horizon] = table({"client_id": ids}, columns | listed, horizon)
        listed = of_clients.columns(listed_rows[len(ids) :])
        columns = listed | _of_windows(windows, by_list[len(horizons) :], [*by_list[0]])
        short = table({name: windows[name] for name in WINDOW_KEYS}, columns, model_horizon)
        return _Built(tables, short, measured)

    files = {horizon: folder / f"features_l{horizon}m.parquet" for horizon in horizons}
    short_file, measurements = work / "short_windows.parquet", []
    parts = _parts(clients, all_windows, of_clients, settings.resources)
    unlisted_clients = sum(int((part.listed_rows[: len(part.ids)] < 0).sum()) for part in parts)
    with reusing(), ExitStack() as stack:
        writers = {months: stack.enter_context(parquet_writer(files[months])) for months in files}
        write_short = stack.enter_context(parquet_writer(short_file))

        def write(of_horizon: tuple[int, pa.Table]) -> None:
            horizon, rows = of_horizon
            writers[horizon](rows.cast(never_null(rows.schema, rows.column_names)))

        for built in spread("features", build, parts, settings.resources):
            list(map_in_order(write, built.tables.items(), settings.resources.threads))
            if built.short_windows:
                write_short(built.short_windows)
            measurements += built.measured
    written = FeatureTables(
        files,
        client_table,
        catalogue.absent(inputs),
        unlisted_clients if of_clients.has_quality else None,
        catalogue,
        short_file if len(all_windows) else None,
    )
    return written, pd.concat(measurements).groupby("place", sort=False, as_index=False).sum()


def _of_windows(
    windows: pa.Table, by_months: list[dict[str, Floats]], names: list[str]
) -> dict[str, Floats]:
    """The short windows' columns, from those of each length."""
    columns = {name: np.concatenate([[], *(each[name] for each in by_months)]) for name in names}
    return columns | {TENURE: windows["months"].to_numpy().astype(float)}  # as if they joined then


def _parts(
    clients: Clients, short_windows: pa.Table, of_clients: ClientColumns, resources: Resources
) -> list[_Part]:
    """Buckets are sized by their rows, so one of quiet clients holds too many to take at once."""
    size, parts = int(CLIENTS_PER_GB * resources.memory_gb), []
    for bucket, file in enumerate(clients.eligible):
        ids = pq.read_table(file)["client_id"]
        for start in range(0, len(ids) or 1, size):
            windows = short_windows.filter((pc.field("bucket") == bucket) & (start == 0))
            parts.append(_Part(bucket, ids[start : start + size], windows))
    lists = [
        pa.chunked_array([*part.ids.chunks, *part.short_windows["client_id"].chunks], pa.string())
        for part in parts
    ]
    listed = zip(parts, of_clients.rows_of(lists), strict=True)
    return [part._replace(listed_rows=rows) for part, rows in listed]


def _standard_columns(
    db: Database, settings: Settings, as_of: Month, totals: list[pa.Table], horizons: list[int]
) -> list[dict[str, Floats]]:
    """For each of the tables. They are read one below the other, so the query is planned once."""
    sizes, days = [*map(len, totals)], [sum(m.days for m in as_of.window(h)) for h in horizons]
    together = pa.concat_tables(totals)
    for name, values in (("horizon", horizons), ("window_days", days)):
        together = together.append_column(name, [np.repeat(np.array(values, np.int32), sizes)])
    db.connection.register("totals", together)
    db.define("features/macros")
    scale = settings.features.money_scale
    table = db.arrow(
        "features/features", as_of=as_of.index, last_day=as_of.last_day, money_scale=scale
    )
    db.connection.unregister("totals")
    starts = np.cumsum([0, *sizes]).tolist()
    return [
        {name: np.asarray(table[name][start:end], float) for name in table.column_names}
        for start, end in pairwise(starts)
    ]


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
