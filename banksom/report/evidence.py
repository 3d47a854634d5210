"""Evidence: stability against chance, silhouettes, the choice of K, and what matters most."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from banksom.modelling.k_evidence import best_k
from banksom.report import charts
from banksom.report.facts import Facts, View
from banksom.report.k_plots import k_plots
from banksom.report.spreads import distributions
from banksom.validity.scores import separation

SILHOUETTE_CLIENTS = 2_500
IMPORTANT_FEATURES_SHOWN = 6
INDICES = {
    "adjusted_rand": "Adjusted Rand",
    "jaccard": "Jaccard",
    "fowlkes_mallows": "Fowlkes-Mallows",
    "rand": "Rand",
}


def evidence(facts: Facts) -> View:
    return {
        "stability": _stability(facts),
        "silhouette": _silhouette(facts),
        "k": _choice_of_k(facts),
        "importance": _importance(facts),
        "distributions": [_distribution(facts, name) for name in facts.leading_features],
    }


def _stability(facts: Facts) -> View | None:
    pairs = pd.read_csv(facts.folder / "stability.csv")
    if pairs.empty:
        return None
    fits = list(dict.fromkeys([*pairs["a"], *pairs["b"]]))
    values = dict(
        zip(zip(pairs["a"], pairs["b"], strict=True), pairs["adjusted_rand"], strict=True)
    )
    with pq.ParquetFile(facts.folder / "fit_labels.parquet") as file:
        sizes = [np.bincount(file.read([fit]).column(0).to_numpy()) for fit in fits]
    chance = pd.DataFrame([by_chance(a, b) for a, b in combinations(sizes, 2)]).mean()
    indices = {
        key: {"measured": float(pairs[key].mean()), "by_chance": float(chance[key])}
        for key in INDICES
    }
    return {
        "fits": fits,
        "pairs": len(pairs),
        "matrix": [[values.get((a, b), values.get((b, a))) for b in fits] for a in fits],
        "indices": indices,
        "index_names": INDICES,
    }


def by_chance(sizes_a: Any, sizes_b: Any) -> dict[str, float]:
    """The indices of two unrelated partitions with these segment sizes."""
    # The chance that two clients share a segment, in each partition.
    p, q = ((x * (x - 1.0)).sum() / (x.sum() * (x.sum() - 1.0)) for x in (sizes_a, sizes_b))
    return {
        "adjusted_rand": 0.0,
        "jaccard": p * q / (p + q - p * q) if p or q else 0.0,
        "fowlkes_mallows": (p * q) ** 0.5,
        "rand": p * q + (1 - p) * (1 - q),
    }


def _silhouette(facts: Facts) -> View | None:
    points = facts.model.cut.transform(facts.points[:SILHOUETTE_CLIENTS])
    segments = facts.sample_segments[:SILHOUETTE_CLIENTS]
    if len(points) < facts.min_clients or not 1 < len(np.unique(segments)) < len(points):
        return None
    widths = separation(points, segments).widths
    picture = charts.silhouettes(widths, segments, facts.colours, facts.min_clients)
    return {"clients": len(points), "mean": float(widths.mean()), "picture": picture}


def _choice_of_k(facts: Facts) -> View | None:
    choice = facts.manifest.k_choice
    if not choice:
        return None
    found = choice.model_dump()
    pictures = k_plots(found, len(facts.model.numbers))
    if likelihood := found.get("likelihood"):
        rule = "The fit of the mixture decides what the evidence favours, and the votes do not."
        best = likelihood["k"]
    else:
        rule = (
            "The evidence favours the most votes, among numbers that are nearly as stable as any."
        )
        best = best_k(found)[0]
    if best != choice.k:
        rule += f" That would be {best}, but it is hardly better than last month's {choice.k}."
    return {"reason": f"{choice.reason} {rule}", "pictures": pictures}


def _importance(facts: Facts) -> View:
    rows = facts.feature_profiles.dropna(subset="effect_size").query("effect_size != 0")
    # The test of a yes-or-no feature would give the number of a few clients.
    fewer = np.minimum(rows["share_nonzero"], 1 - rows["share_nonzero"]) * rows["clients"]
    rows = rows[(rows["unit"] != "flag") | ~fewer.between(0.5, facts.min_clients - 0.5)]
    best = rows.drop_duplicates(["segment", "topic"]).groupby("segment")
    strongest = best.head(IMPORTANT_FEATURES_SHOWN)
    return {
        "scale": strongest["effect_size"].abs().max(),
        "segments": [
            (segment, list(own.itertuples()))
            for segment in facts.segments
            if len(own := strongest[strongest["segment"] == segment.number])
        ],
    }


def _distribution(facts: Facts, name: str) -> View:
    values, unit = facts.sample[name].to_numpy(np.float64), facts.catalogue[name].unit
    picture = distributions(values, unit, facts.sample_segments, facts.colours, facts.min_clients)
    return {"title": facts.describe(name), "picture": picture}
