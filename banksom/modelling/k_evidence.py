"""The evidence for each number of segments."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.modelling.fitting import clean, count_distinct, cut_map, fit_map
from banksom.modelling.recipes import ward_tree
from banksom.modelling.samples import Fit, Samples, published_fits
from banksom.settings import Settings
from banksom.validity import choose_k
from banksom.validity.agreement import agreement

CLIENTS_FITTED = 4000
"""Of each sample, so that the cost does not grow with the bank."""
CLIENTS_INDEXED = 1000
STABILITY_SLACK = 0.15
VOTES_TO_STAY = 2 / 3


class _Trial:
    """One sample's space and map, which every K shares."""

    def __init__(
        self, settings: Settings, fit: Fit, samples: Samples, judged: pd.DataFrame
    ) -> None:
        fewest, most = settings.model.k_range
        sample = samples.read(fit.horizon, fit.sample, CLIENTS_FITTED)
        training = clean(settings, samples.catalogue, replace(fit, k=fewest), sample)
        self.most = count_distinct(training.points, most + 1)
        self.map = fit_map(settings, replace(fit, k=self.most), training.points)
        self.points = training.preparation.apply(judged)

        def labels(k: int) -> NDArray[Any]:
            cut = cut_map(settings, replace(fit, k=min(k, self.most)), training.points, self.map)
            return cut.clusters_at(self.points)

        self.labels: Callable[[int], NDArray[Any]] = cache(labels)
        self.is_typical = judged.index.isin(training.features.index)


def weigh_k(settings: Settings, samples: Samples) -> dict[str, Any]:
    """`choose_k`'s evidence on the published horizon, with the stability across its samples."""
    fewest, most = settings.model.k_range
    fits = published_fits(settings, most)
    judged = samples.read(fits[0].horizon, limit=CLIENTS_FITTED)
    trials = [_Trial(settings, fit, samples, judged) for fit in fits]
    ks = list(range(fewest, min(most, *(trial.most for trial in trials)) + 1))
    stability = _stability(trials, ks)

    main = trials[0]
    rows = np.flatnonzero(main.is_typical)[:CLIENTS_INDEXED]
    evidence = choose_k(
        main.points[rows],
        lambda k: main.labels(k)[rows],
        ks,
        linkage=ward_tree(main.map, settings.model.recipe),
        other_votes={"stability": stability["k"]} if stability else None,
        seed=settings.model.seed,
    )
    del evidence["supported"]  # the gap statistic's verdict; support.py gives the one for a bank
    return evidence | {"stability": stability}


def _stability(trials: list[_Trial], ks: list[int]) -> dict[str, Any] | None:
    if len(trials) < 2:
        return None
    pairs = list(combinations(trials, 2))
    values = [
        float(np.mean([agreement(a.labels(k), b.labels(k)).adjusted_rand for a, b in pairs]))
        for k in ks
    ]
    return {"k": ks[int(np.argmax(values))], "ks": ks, "values": values}


def best_k(evidence: dict[str, Any], standing: int = 0) -> tuple[int, str]:
    """Of the Ks that are nearly as stable as any, the one with the most votes; and the reason."""
    votes = dict(zip(evidence["candidates"], evidence["votes"], strict=True))
    stability = dict.fromkeys(votes, 1.0)
    if curve := evidence["stability"]:
        stability = {k: v for k, v in zip(curve["ks"], curve["values"], strict=True) if k in votes}
    steady = [k for k in votes if stability[k] >= max(stability.values()) - STABILITY_SLACK]
    best = max(steady, key=lambda k: (votes[k], stability[k]))
    if standing in steady and standing != best and votes[standing] >= VOTES_TO_STAY * votes[best]:
        return standing, f"K stays {standing}: the case for {best} is hardly better."
    tally = f"{votes[best]} of {sum(votes.values())}"
    return best, f"K = {best} has the most votes ({tally}) of those that hold across samples."
