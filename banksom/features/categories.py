"""The features of spending categories: which categories get them, and their sums over a window."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from banksom.arrays import Floats, Ints
from banksom.catalogue import Catalogue, Feature
from banksom.catalogue.categories import POOLED, category_key
from banksom.catalogue.features import category_features, category_of
from banksom.features.partials import Partials
from banksom.features.window_totals import Window, months_back, rows_of_clients
from banksom.io.database import Database
from banksom.ledger.money import UNIT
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

    def sum_up(self, bucket: int, as_of: Month, windows: Sequence[Window]) -> list[Floats]:
        """For each window, the spending and the payments as 2 x categories x its clients."""
        if not self._keys:
            return [np.zeros((2, 0, len(clients))) for _, clients in windows]
        listed = self._partials.client_ids(as_of, bucket)
        sums, found = np.zeros((2, len(self._keys), len(listed)), np.int64), dict[int, Floats]()
        places = rows_of_clients(listed, [clients for _, clients in windows])
        units = np.reshape([UNIT, 1], (2, 1, 1))
        for month, ending in months_back(as_of, windows):
            self._add(self._partials.of(month, bucket).spending, sums)
            found |= {number: sums.take(places[number], axis=2) / units for number in ending}
        return [found[number] for number in range(len(windows))]

    def _add(self, file: Path, sums: Ints) -> None:
        count_clients, (spent, payments) = sums.shape[2], sums.reshape(2, -1)
        with pq.ParquetFile(file, read_dictionary=["category"]) as opened:
            batches = opened.read(use_threads=False).to_batches()
        for rows in batches:
            texts = rows["category"].dictionary.to_pylist()
            of_text = np.array([self._positions.get(text, -1) for text in texts], np.int64)
            category = of_text.take(rows["category"].indices.to_numpy())
            is_counted = category >= 0
            cells = (category * count_clients + rows["client_number"].to_numpy())[is_counted]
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
