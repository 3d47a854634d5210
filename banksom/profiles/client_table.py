"""The columns of the optional client table by segment. These are in no model."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from banksom.io.reading.layout import column_key
from banksom.modelling.stability import read_segments
from banksom.profiles.client_ids import ClientIds
from banksom.profiles.groups import Groups, Labels
from banksom.profiles.statistics import Row, describe_categories, describe_numbers, significant
from banksom.settings import Settings

MOST_CATEGORIES = 12
MOST_CODES = 6
"""A column of numbers with no more values than this is a flag or a code."""
RARE, MISSING = "(rarer values)", "(not given)"
QUARTILES = ("q1", "median", "q3", "bank_median")


def profile_client_table(
    settings: Settings, client_table: Path, labels: Path, sizes: Mapping[int, int]
) -> tuple[list[Row], list[str]]:
    """Rows for profiles.csv, and the columns that cannot be profiled."""
    catalogue, min_clients = settings.features.catalogue, settings.report.min_clients
    modelled = {"client_id", "quality_banking", *map(column_key, settings.features.from_clients)}
    rows: list[Row] = []
    skipped, ids = [], ClientIds(client_table, labels)
    with pq.ParquetFile(client_table) as file:
        segments = read_segments(labels, file.read(["client_id"])["client_id"])
        for name in file.schema_arrow.names:
            if column_key(name) not in modelled and not catalogue.excluding(name):
                # By position, because a dot in a name would select a nested field.
                column = file.reader.read_column(file.schema_arrow.get_field_index(name))
                values = column.filter(segments > 0).to_pandas()
                found = []
                if not _holds_ids(name, values, ids, min_clients):
                    found = list(_profile(values, segments[segments > 0], sizes, min_clients))
                about = {"source": "client_table", "feature": name, "description": name}
                rows += [row | about for row in found]
                skipped += [] if found else [name]
    return rows, skipped


def _holds_ids(name: str, values: pd.Series, ids: ClientIds, min_clients: int) -> bool:
    """A referrer's id may be shared by enough clients to be shown as a category."""
    if pd.api.types.is_numeric_dtype(values):
        return ids.fill(name, values.dropna().to_numpy(float))
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    shown = counts[counts >= min_clients].index[:MOST_CATEGORIES]
    return bool(ids.found_in(map(str, shown)))


def _profile(
    values: pd.Series, segments: Labels, sizes: Mapping[int, int], min_clients: int
) -> Iterator[Row]:
    if pd.api.types.is_numeric_dtype(values):
        values = values.astype(float).where(np.isfinite)
        if values.nunique() > MOST_CODES:
            return _numbers(values, segments, sizes, min_clients)
    return _categories(values, segments, sizes, min_clients)


def _numbers(
    values: pd.Series, segments: Labels, sizes: Mapping[int, int], min_clients: int
) -> Iterator[Row]:
    given = values.dropna()
    is_identifier = (given % 1 == 0).all() and given.is_unique
    if is_identifier or len(given) < min_clients:
        return
    groups = Groups(segments[values.notna().to_numpy()])
    parts = dict(zip(groups.sizes, groups.split(given.to_numpy()), strict=True))
    described = describe_numbers([parts.get(n, np.zeros(0)) for n in sizes], "number", min_clients)
    for number, row in zip(sizes, described, strict=True):
        # Nothing tells a phone number from an income, so no quartile keeps all its digits.
        quartiles = {key: significant(row[key], 4) for key in QUARTILES if key in row}
        yield {**row, **quartiles, "segment": number, "unit": "number"}


def _categories(
    values: pd.Series, segments: Labels, sizes: Mapping[int, int], min_clients: int
) -> Iterator[Row]:
    codes, distinct = pd.factorize(values)
    clients = np.bincount(codes[codes >= 0], minlength=len(distinct))
    common = np.flatnonzero(clients >= min_clients)
    ranked = pd.DataFrame({"fewer": -clients[common], "value": distinct[common]}, index=common)
    kept = ranked.sort_values(["fewer", "value"]).head(MOST_CATEGORIES).sort_values("value")
    if kept.empty:
        return
    names = [f"{x:.15g}" if isinstance(x, float) else str(x) for x in kept["value"]]
    names += [RARE, MISSING]
    columns = np.full(len(distinct), len(kept))
    columns[kept.index] = np.arange(len(kept))

    counts = np.zeros((max(sizes) + 1, len(names)), np.int64)
    np.add.at(counts, (segments[codes >= 0], columns[codes[codes >= 0]]), 1)
    counts = counts[list(sizes)]
    counts[:, -1] = np.array(list(sizes.values())) - counts.sum(axis=1)
    used = np.flatnonzero(counts.any(axis=0))
    described = describe_categories(counts[:, used], [names[i] for i in used], min_clients)
    for number, rows in zip(sizes, described, strict=True):
        yield from ({**row, "segment": number, "unit": "category"} for row in rows)
