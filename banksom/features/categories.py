"""The features of spending categories: which categories get them, and their sums over a window."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.arrays import Floats, Ints
from banksom.catalogue import Catalogue, Feature
from banksom.catalogue.categories import POOLED, category_key
from banksom.catalogue.features import category_features, category_of
from banksom.features.partials import Partials
from banksom.io.database import Database
from banksom.months import Month

MOST_CATEGORIES = 40
ROOM_FOR_NEW = 5
"""Beside a standing model's full list, so that the next fit can take up what has become common."""


class Categories:
    """The window's categories that have features, and the one that each spelling counts in."""

    def __init__(
        self,
        db: Database,
        catalogue: Catalogue,
        partials: Partials,
        window: list[Month],
        standing: Iterable[str],
    ) -> None:
        """`standing` are the features of the standing model, whose categories keep theirs."""
        files = [
            partials.of(m, b).spending
            for m in window
            for b in range(partials.buckets)
            if m in partials.folders
        ]
        db.view("spending", files)
        keys, words, use = {}, dict[str, str](), Counter[str]()
        for spelling, count in db.frame("features/category_use").to_numpy():
            key = category_key(spelling)
            if key and not all(catalogue.excluding(f.name) for f in category_features(key, key)):
                keys[spelling] = key
                words.setdefault(key, spelling)
                use[key] += count
        kept = set(filter(None, map(category_of, standing)))
        new = [key for key, _ in use.most_common() if key not in kept | {POOLED}]
        kept.update(new[: max(MOST_CATEGORIES - len(kept), ROOM_FOR_NEW)])
        self._keys = sorted(kept) + ([POOLED] if use.keys() - kept else [])
        positions = {key: position for position, key in enumerate(self._keys)}
        self._positions = {text: positions.get(key, len(kept)) for text, key in keys.items()}
        self._partials = partials
        self.features: list[Feature] = [
            feature
            for key in self._keys
            for feature in category_features(key, words.get(key, key.replace("_", " ")))
        ]

    def sum_up(
        self, bucket: int, as_of: Month, horizons: Sequence[int], clients: pa.ChunkedArray
    ) -> Iterator[tuple[int, tuple[Floats, Floats]]]:
        """For each horizon, the spending and the payments as categories x clients."""
        spent, payments = sums = np.zeros((2, len(self._keys), len(clients)), np.int64)
        listed = self._partials.client_ids(as_of, bucket) if sums.size else clients[:0]
        of_number = pc.index_in(listed, value_set=clients).fill_null(-1).to_numpy().astype(np.int64)
        for months, month in enumerate(reversed(as_of.window(horizons[-1])), start=1):
            if sums.size and month in self._partials.folders:
                file = self._partials.of(month, bucket).spending
                self._add(file, of_number, len(clients), *sums.reshape(2, -1))
            if months in horizons:
                yield months, (spent / 10_000, payments.astype(float))

    def _add(
        self, file: Path, of_number: Ints, count_clients: int, spent: Ints, payments: Ints
    ) -> None:
        for rows in pq.read_table(file, read_dictionary=["category"]).to_batches():
            texts = rows["category"].dictionary.to_pylist()
            of_text = np.array([self._positions.get(text, -1) for text in texts], np.int64)
            category = of_text[rows["category"].indices.to_numpy()]
            client = of_number[rows["client_number"].to_numpy()]
            is_counted = (category >= 0) & (client >= 0)
            cells = (category * count_clients + client)[is_counted]
            np.add.at(spent, cells, rows["spent_digits"].to_numpy()[is_counted])
            np.add.at(payments, cells, rows["payments"].to_numpy()[is_counted].astype(np.int64))

    def columns(self, spent: Floats, payments: Floats, all_spent: Floats) -> dict[str, Floats]:
        shares = np.divide(spent, all_spent, out=np.zeros_like(spent), where=all_spent > 0)
        values = (
            each
            for three in zip(spent, payments, shares.clip(max=1), strict=True)
            for each in three
        )
        return {feature.name: each for feature, each in zip(self.features, values, strict=True)}
