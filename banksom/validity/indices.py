"""Nineteen of NbClust's indices (Charrad et al. 2014), and the K that each votes for."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from banksom.arrays import Floats
from banksom.validity import scatter
from banksom.validity.pairs import Pairs
from banksom.validity.scatter import Scatter

MAX_PAIRED_ROWS = 2_000
DUDA_Z = 3.2
"""The score that worked best in Milligan and Cooper's (1985) trials."""
BEALE_LEVEL = 0.1

SCORES: dict[str, Callable[[Floats], Floats]] = {
    "largest": lambda values: values,
    "smallest": lambda values: -values,
    "largest rise": lambda values: np.diff(values, prepend=np.nan),
    "largest change": lambda values: abs(np.diff(values, prepend=np.nan)),
    "sharpest bend up": lambda values: np.diff(values, 2, prepend=np.nan, append=np.nan),
    "sharpest bend down": lambda values: -np.diff(values, 2, prepend=np.nan, append=np.nan),
}
NO_SPLIT = "first whose next split is not significant"
RULES = {
    "KL": "largest",
    "CH": "largest",
    "Hartigan": "largest change",
    "CCC": "largest",
    "Scott": "largest rise",
    "Marriot": "sharpest bend up",
    "TraceW": "sharpest bend up",
    "Rubin": "sharpest bend down",
    "Cindex": "smallest",
    "DB": "smallest",
    "Silhouette": "largest",
    "Duda": NO_SPLIT,
    "PseudoT2": NO_SPLIT,
    "Beale": NO_SPLIT,
    "Ratkowsky": "largest",
    "PtBiserial": "largest",
    "Gamma": "largest",
    "Dunn": "largest",
    "SDindex": "smallest",
}


@dataclass(frozen=True)
class Index:
    values: Floats
    """One for each candidate; NaN where the index is not defined."""
    rule: str
    k: int | None


def indices(
    rows: Floats,
    weights: Floats,
    parts: Mapping[int, Scatter],
    candidates: Sequence[int],
    seed: int = 0,
) -> dict[str, Index]:
    """`parts` has one cluster, the candidates, and their two neighbours where these exist."""
    paired = np.random.default_rng(seed).permutation(len(rows))[:MAX_PAIRED_ROWS]
    values: dict[str, Floats] = defaultdict(lambda: np.full(len(candidates), np.nan))
    stops: dict[str, int] = {}
    with np.errstate(all="ignore"):
        pairs = Pairs(rows[paired], weights[paired])
        for position, k in enumerate(candidates):
            found = _from_scatter(parts, k, candidates[-1]) | pairs.indices(parts[k].labels[paired])
            for name, (value, stop) in _split_tests(parts[k], parts.get(k + 1)).items():
                found[name] = value
                if stop:
                    stops.setdefault(name, k)
            for name, value in found.items():
                values[name][position] = value
        return {
            name: Index(
                values[name],
                rule,
                stops.get(name)
                if rule == NO_SPLIT
                else best(SCORES[rule](values[name]), candidates),
            )
            for name, rule in RULES.items()
        }


def best(scores: Floats, candidates: Sequence[int]) -> int | None:
    """The candidate with the highest score, and of equals the smallest."""
    return None if np.isnan(scores).all() else int(candidates[int(np.nanargmax(scores))])


def _from_scatter(parts: Mapping[int, Scatter], k: int, largest: int) -> dict[str, float]:
    part, whole = parts[k], parts[1]
    if part.k < 2:
        return {}
    found = {
        "CH": scatter.calinski_harabasz(part, whole),
        "CCC": scatter.cubic_clustering_criterion(part),
        "Scott": scatter.scott_symons(part),
        "Marriot": scatter.marriott(part),
        "TraceW": part.trace,
        "Rubin": scatter.rubin(part),
        "DB": scatter.davies_bouldin_rms(part),
        "Ratkowsky": scatter.ratkowsky_lance(part, whole),
    }
    if parts[largest].k > 1:
        found["SDindex"] = scatter.sd_index(part, whole, parts[largest])
    if k + 1 in parts:
        found["KL"] = scatter.krzanowski_lai(parts[k - 1], part, parts[k + 1])
        found["Hartigan"] = scatter.hartigan(part, parts[k + 1])
    return found


def _split_tests(part: Scatter, finer: Scatter | None) -> dict[str, tuple[float, bool]]:
    """Each test's value, and whether it says to stop. They need one cluster to split in two."""
    if finer is None or (split := _split_cluster(part.labels, finer.labels)) is None:
        return {}
    n, p = part.sizes[split], len(part.within)
    before = part.squares[split].sum()
    after = max(before - (part.trace - finer.trace), np.float64(0))
    duda, gain = after / before, (before - after) / after
    critical = 1 - 2 / (np.pi * p) - DUDA_Z * np.sqrt(2 * (1 - 8 / (np.pi**2 * p)) / (n * p))
    beale = gain / ((n - 1) / (n - 2) * (2 ** (2 / p) - 1))
    return {
        "Duda": (duda, duda >= critical),
        "PseudoT2": (gain * (n - 2), gain <= (1 - critical) / critical),
        "Beale": (beale, fdtrc(p, (n - 2) * p, beale) >= BEALE_LEVEL),
    }


def _split_cluster(coarse: NDArray[Any], fine: NDArray[Any]) -> int | None:
    """The cluster that the finer partition splits, if that is all that it changes."""
    count = fine.max() + 1
    parents = np.unique(coarse * count + fine) // count
    if not len(parents) == count == coarse.max() + 2:
        return None
    return int(np.bincount(parents).argmax())
