"""The columns of the client table that enter the model: quality_banking, and the chosen ones."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.arrays import Floats, Indices
from banksom.catalogue import Catalogue, Feature
from banksom.catalogue.categories import category_key, category_words
from banksom.errors import BanksomError
from banksom.features.window_totals import rows_of_clients
from banksom.io.reading.layout import column_key
from banksom.settings import Settings
from banksom.settings.base import did_you_mean

MOST_VALUES = 12
QUALITY = ["client_id", "quality_banking"]


def chosen_columns(settings: Settings, client_table: Path | None) -> dict[str, str]:
    """For each name in features.from_clients, the table's own."""
    columns = pq.read_schema(client_table).names[1:] if client_table else []
    by_key, catalogue = {column_key(name): name for name in columns}, settings.features.catalogue
    named = {
        "features.from_clients": settings.features.from_clients,
        "report.outcomes": settings.report.outcomes,
        "report.protected": settings.report.protected,
    }
    for key, name in ((key, name) for key, names in named.items() for name in names):
        if column_key(name) not in by_key:
            raise BanksomError(
                f"{key} names {name!r}, which is no column of source.clients. "
                + did_you_mean(name, columns)
            )
    # A pattern with a slip in it would let through what compliance forbids.
    matched = {pattern for name in [*catalogue, *columns] for pattern in catalogue.excluding(name)}
    for pattern in catalogue.exclude:
        if pattern not in matched and "cat" not in pattern.lower():
            raise BanksomError(
                f"features.exclude has {pattern!r}, which matches no feature or client column. "
                'Write a category as "*Cat_pharmacy*".'
            )
    return {name: by_key[column_key(name)] for name in settings.features.from_clients}


class ClientColumns:
    """A column of numbers is one feature, and one of text a flag for each of its common values."""

    def __init__(self, settings: Settings, table: Path | None, standing: Iterable[str]) -> None:
        """`standing` are the features of the standing model, whose values keep their flags."""
        chosen, catalogue = chosen_columns(settings, table), settings.features.catalogue
        self.has_quality = table is not None and "quality_banking" in pq.read_schema(table).names
        self.features: list[Feature] = []
        self._values, self._fills = pd.DataFrame(), dict[str, float]()
        self._ids = pa.chunked_array([], pa.string())
        if table is None or not (chosen or self.has_quality):
            return
        rows = pq.read_table(table, columns=None if chosen else QUALITY)
        self._ids, frame = rows["client_id"], rows.drop_columns("client_id").to_pandas()
        self._values = pd.DataFrame(index=frame.index)
        if self.has_quality:
            self._values["Quality_Banking"] = frame["quality_banking"].astype(float)
        for name, column in chosen.items():
            if not catalogue.excluding(column):
                self._add(category_key(name), column, frame[column], catalogue, standing)

    def _add(
        self,
        name: str,
        words: str,
        values: pd.Series,
        catalogue: Catalogue,
        standing: Iterable[str],
    ) -> None:
        if pd.api.types.is_numeric_dtype(values):
            values = values.astype(float).where(np.isfinite)
            columns = {Feature(name, "number", words.replace("_", " "), is_own=True): values}
            self._fills[name] = float(np.nan_to_num(values.median()))
        else:
            spellings = values.astype("category").cat.categories
            keys = values.map({text: category_key(category_words(str(text))) for text in spellings})
            counts = keys[keys != ""].value_counts().sort_index()
            kept = {
                each.removeprefix(f"{name}_") for each in standing if each.startswith(f"{name}_")
            }
            kept = {key for key in kept if f"{name}_{key}" not in catalogue}
            kept.update(counts.nlargest(MOST_VALUES).index)
            columns = {
                Feature(f"{name}_{key}", "flag", f"{words} {key}".replace("_", " "), is_own=True): (
                    keys == key
                ).astype(float)
                for key in sorted(kept)
            }
        taken = {each.lower() for each in [*catalogue, *self._values.columns]}
        for feature, column in columns.items():
            if feature.name.lower() in taken:
                raise BanksomError(f"features.from_clients would make a second {feature.name}.")
            self.features.append(feature)
            self._values[feature.name] = column.astype(float)

    def rows_of(self, lists: Sequence[pa.ChunkedArray]) -> list[Indices]:
        """Each client's row, or -1. One call serves all the lists, since it hashes every id."""
        return rows_of_clients(self._ids, lists)

    def columns(self, rows: Indices) -> dict[str, Floats]:
        """A client that the table lacks has the median, or no flag."""
        filled = self._values.reindex(rows).fillna(self._fills).fillna(0)
        return {name: filled[name].to_numpy(float) for name in filled.columns}
