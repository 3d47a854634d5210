"""Recognising clients' ids in other columns and in settings, since the report is mailed."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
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
    def __init__(self, *files: Path) -> None:
        ids = [
            pq.read_table(file, columns=["client_id"])["client_id"].to_pandas() for file in files
        ]
        self._keys = pd.Index(_keys(pd.concat(ids)).unique())

    def are_in(self, text: str) -> bool:
        """Whether a word of the text, or all of it, is a client's id."""
        words = [*re.findall(r"[^\W_]+", text), *re.findall(r"\w[\w./@-]*\w", text), text]
        telling = [w for w in words if not w.isdigit() or len(w) >= SHORTEST_ID_IN_TEXT]
        return bool(self._match(telling).any())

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
        lengths = self._keys[self._keys.str.isdigit()].str.len().value_counts()
        chance = np.mean(
            [lengths.get(len(text), 0) / (9 * 10 ** (len(text) - 1)) for text in texts]
        )
        is_unlikely = binom.sf(hits - 1, len(texts), min(float(chance), 1)) < CHANCE
        return bool(is_unlikely or NAMES_A_CLIENT.search(column_key(name)))

    def _match(self, texts: Sequence[str]) -> np.ndarray:
        return np.asarray(self._keys.get_indexer(pd.Index(_keys(pd.Series(texts, dtype=str)))) >= 0)


def _keys(ids: pd.Series) -> pd.Series:
    """Another case or lost zeros still point to the client."""
    return ids.astype(str).str.strip().str.lower().str.lstrip("0")
