"""How well a client's segment reveals each column of report.protected."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from scipy.stats import chi2_contingency

from banksom.arrays import Floats
from banksom.modelling.model import Segments
from banksom.profiles.client_values import client_values
from banksom.profiles.estimates import FALSE_ALARM, exact_test
from banksom.profiles.small_shares import small_share
from banksom.profiles.statistics import significant
from banksom.records import Proxy
from banksom.settings import Settings
from banksom.validity.agreement import contingency

PROXY_EFFECT = 0.5
"""Cohen's medium h between two shares, as between 38% and 62%, or 5% and 21%."""
MOST_VALUES = 50
MOST_CODES = 24
"""Numbers with no more values than this may be codes, as for ethnic groups, and have no order."""
DATE = r"^(?:\d\d?[-./ ]\w+[-./ ](?=\d{4}\b))?(\d{4})(?:$|[-./ T])"
"""Takes the year from a date that starts or ends with it."""


def find_proxies(settings: Settings, client_table: Path, labels: Path) -> list[Proxy]:
    if not settings.report.protected:
        return []
    segmented = pq.read_table(labels, columns=["client_id", "segment"]).drop_null()
    segments, proxies = segmented["segment"].to_numpy(), []
    for name in settings.report.protected:
        values = client_values(client_table, name, segmented["client_id"])[0]
        is_given, min_clients = values.notna().to_numpy(), settings.report.min_clients
        groups = _groups(values[is_given], min_clients)
        proxies.append(_judge(name, segments[is_given], *groups, min_clients))
    return proxies


def _groups(values: pd.Series, min_clients: int) -> tuple[np.ndarray, list[str]]:
    """Each client's group, and their words: the quarters of a number, or the common values."""
    words = "{:g}"
    if len(values) and not pd.api.types.is_numeric_dtype(values):
        if values.nunique() > MOST_CODES and (years := values.str.extract(DATE)[0]).notna().all():
            values = years.astype(float)
        else:
            words = "“{}”"
    if words == "{:g}" and values.nunique() > MOST_CODES:
        quartiles = np.quantile(values, [0.25, 0.5, 0.75], method="lower")
        edges = np.unique([significant(each, 4) for each in quartiles])
        if edges[-1] >= values.max():  # most clients share the highest value
            edges = np.unique([*edges[:-1], significant(values[values < values.max()].max(), 4)])
        shown = [f"{edge:.15g}" for edge in edges]
        middle = [f"over {low} and up to {high}" for low, high in pairwise(shown)]
        return edges.searchsorted(values), [f"up to {shown[0]}", *middle, f"over {shown[-1]}"]
    counts = values.value_counts().sort_index().nlargest(MOST_VALUES)
    common = counts[counts >= min_clients].index
    codes = common.get_indexer(pd.Index(values))
    return np.where(codes < 0, len(common), codes), [*map(words.format, common), "of a rarer value"]


def _judge(
    name: str, segments: Segments, groups: np.ndarray, words: list[str], min_clients: int
) -> Proxy:
    table = contingency(segments, groups, (int(segments.max(initial=0)) + 1, len(words)))
    sizes, totals, clients = table.sum(axis=1), table.sum(axis=0), len(segments)
    if np.count_nonzero(sizes >= min_clients) < 2 or np.count_nonzero(totals) < 2:
        sentence = f"{name} could not be judged: too few segmented clients differ in it."
        return Proxy(name, clients, None, [], [sentence])

    # Where one segment gathers a group, the others lack it. So each that is named is set aside.
    overall, unnamed, found = _effects(table, min_clients), table.copy(), {}
    while True:
        holds = np.sign(overall) * _effects(unnamed, min_clients) >= PROXY_EFFECT
        effects = overall * holds * (abs(overall) >= PROXY_EFFECT)
        if not effects.any():
            break
        strongest = effects.argmax() if effects.max() > 0 else effects.argmin()
        number, group = divmod(int(strongest), len(words))
        marked, size = table[number, group], sizes[number]
        own, rest = (
            small_share(some, of, min_clients) or f"{some / of:.0%}"
            for some, of in ((marked, size), (totals[group] - marked, clients - size))
        )
        found[number] = (
            f"Segment {number} is a proxy for {name}: {own} of its clients have "
            f"{name} {words[group]}, against {rest} of the other clients."
        )
        unnamed[number] = 0
    otherwise = "differs a little between them" if overall.any() else "shows no link to them"
    sentences = [*found.values()] or [f"No segment is a proxy for {name}, which {otherwise}."]
    revealed = _cramers_v(table[sizes > 0][:, totals > 0])
    return Proxy(name, clients, revealed, sorted(found), sentences)


def _effects(table: np.ndarray, min_clients: int) -> Floats:
    """Cohen's h of each segment and group against the other segments, or 0 if it may be chance."""
    sizes, totals, effects = table.sum(axis=1), table.sum(axis=0), np.zeros(table.shape)
    clients, tests = sizes.sum(), np.count_nonzero(sizes) * np.count_nonzero(totals)
    for number in np.flatnonzero(np.minimum(sizes, clients - sizes) >= min_clients):
        own, size = table[number], sizes[number]
        is_clear = exact_test(own, size, totals, clients) * tests < FALSE_ALARM
        angles = np.arcsin(np.sqrt([own / size, (totals - own) / (clients - size)]))
        effects[number] = 2 * (angles[0] - angles[1]) * is_clear * (totals >= min_clients)
    return effects


def _cramers_v(table: np.ndarray) -> float:
    """Less what chance gives a table of this size (Bergsma 2013)."""
    clients, free = table.sum(), np.array(table.shape) - 1
    excess = chi2_contingency(table, correction=False).statistic / clients - free.prod() / (
        clients - 1
    )
    return float(np.sqrt(max(excess, 0) / (free - free**2 / (clients - 1)).min()))
