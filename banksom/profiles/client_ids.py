"""Recognising clients' ids in other columns and in settings, since the report is mailed."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy.stats import binom

from banksom.arrays import Floats
from banksom.io.reading.layout import column_key

SHORTEST_ID_IN_TEXT = 5
"""Digits. A shorter number in a text, as in `18 to 25`, is taken for a number."""
CHANCE = 1e-3
NAMES_A_CLIENT = re.compile(
    r"(^|_)(id|ref|refer+(ed|er|al)(_by)?|guarantor|spouse|partner|parent|holder|head)$|[a-z]_no$"
)


class ClientIds:
    """Each question scans all the ids, which is quicker than indexing them for so few."""

    def __init__(self, *files: Path) -> None:
        self._files = files

    @cached_property
    def _keys(self) -> pd.Series:
        tables = [pq.read_table(file, columns=["client_id"]) for file in self._files]
        return _keys(pd.concat(table["client_id"].to_pandas() for table in tables))

    def found_in(self, texts: Iterable[str]) -> set[str]:
        """Those of the texts in which a word, or the whole, is a client's id."""
        pairs = [(word, text) for text in texts for word in _telling_words(text)]
        is_id = self._match([word for word, _ in pairs])
        return {text for _, text in compress(pairs, is_id)}

    def fill(self, name: str, numbers: Floats) -> bool:
        """Whether a column of numbers holds ids, such as those of the clients who referred others.

        Where the ids count up from 1, any age is someone's id too. So the column must hit more
        ids than numbers of its length do by chance, or else have a telling name.
        """
        whole = np.unique(numbers[(numbers % 1 == 0) & (numbers > 0)])
        texts = [f"{number:.0f}" for number in whole]
        hits = int(self._match(texts).sum())
        if not hits or hits < len(np.unique(numbers)) / 2:
            return False
        lengths = self._keys[self._keys.str.isdigit()].drop_duplicates().str.len().value_counts()
        chance = np.mean(
            [lengths.get(len(text), 0) / (9 * 10 ** (len(text) - 1)) for text in texts]
        )
        is_unlikely = binom.sf(hits - 1, len(texts), min(float(chance), 1)) < CHANCE
        return bool(is_unlikely or NAMES_A_CLIENT.search(column_key(name)))

    def _match(self, texts: Sequence[str]) -> np.ndarray:
        if not texts:
            return np.zeros(0, bool)
        asked, known = pa.array(_keys(pd.Series(texts, dtype=str))), pa.array(self._keys)
        return np.asarray(pc.is_in(asked, known.filter(pc.is_in(known, asked))))


def _telling_words(text: str) -> list[str]:
    words = [*re.findall(r"[^\W_]+", text), *re.findall(r"\w[\w./@-]*\w", text), text]
    return [word for word in words if not word.isdigit() or len(word) >= SHORTEST_ID_IN_TEXT]


def _keys(ids: pd.Series) -> pd.Series:
    """Another case or lost zeros still point to the client."""
    return ids.astype(str).str.strip().str.lower().str.lstrip("0")
