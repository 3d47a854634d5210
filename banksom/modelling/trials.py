"""Trial fits on the largest sample and on its halves: which recipe, which K, and how stable."""

from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.catalogue import Catalogue
from banksom.modelling.fitting import TooFewClientsError, clean, count_distinct, cuts, fit_map
from banksom.modelling.model import Cut, Model
from banksom.modelling.samples import Fit, Samples, published_horizon
from banksom.records import RecipeChoice
from banksom.settings import Settings
from banksom.settings.model import RecipeName
from banksom.validity.agreement import agreement

CLIENTS = 12_000
"""Of the largest sample, so that the cost does not grow with the bank."""
MOST_SPLITS = 4
CLIENTS_IN_ALL_SPLITS = 3000
"""One split of a small bank is a matter of luck, so it is split several times."""
MOST_PERSONAS = 12
LEAST_COST, RELATIVE_COST = 0.01, 0.04
"""A segment must gain this much log-likelihood a client, and this share of what ten gain. Cutting
one persona in two always gains a little, because no persona is quite Gaussian."""

GAIN_SLACK = 0.3
STABLE_ENOUGH = 0.8
KMEANS_K = 5
KMEANS_LEAD = 0.18
STANDING_BONUS = 0.1


class Trial:
    """One set of clients' space and map, which every K shares."""

    def __init__(
        self,
        settings: Settings,
        catalogue: Catalogue,
        fit: Fit,
        clients: pd.DataFrame,
        judged: pd.DataFrame,
    ) -> None:
        self.training = clean(settings, catalogue, replace(fit, k=2), clients)
        self.most = count_distinct(self.training.points, fit.k)
        self.map = fit_map(settings, replace(fit, k=self.most), self.training.points)
        self.points = self.training.preparation.apply(judged)
        self._cut = cache(cuts(settings, replace(fit, k=self.most), self.training, self.map))

    def cut(self, k: int) -> Cut:
        return self._cut(min(k, self.most))

    def labels(self, k: int) -> NDArray[Any]:
        return self.cut(k).clusters_at(self.points)


class Trials:
    """Of one recipe, on the published horizon. Each is fitted when it is first needed."""

    def __init__(self, settings: Settings, samples: Samples, recipe: RecipeName) -> None:
        self.settings, self.catalogue, self.recipe = settings, samples.catalogue, recipe
        model, horizon = settings.model, published_horizon(settings)
        most = max(MOST_PERSONAS, model.k_range[1] + 1, 0 if model.k == "auto" else model.k)
        self.fit = Fit(horizon, 1, most, recipe)
        self.clients = samples.read(horizon, limit=CLIENTS)

    def _trial(self, clients: pd.DataFrame) -> Trial:
        return Trial(self.settings, self.catalogue, self.fit, clients, self.clients)

    @cached_property
    def whole(self) -> Trial:
        return self._trial(self.clients)

    @cached_property
    def halves(self) -> list[tuple[Trial, Trial]]:
        """The clients are in random order, so each binary digit of their position splits them."""
        positions = np.arange(len(self.clients))
        splits = np.clip(CLIENTS_IN_ALL_SPLITS // len(positions), 1, MOST_SPLITS)
        sides = [(positions >> digit) % 2 == 1 for digit in range(splits)]
        try:
            return [(self._trial(self.clients[x]), self._trial(self.clients[~x])) for x in sides]
        except TooFewClientsError:
            return []

    def between_halves(self, k: int) -> float | None:
        """The adjusted Rand of fits that share no client. None if a half cannot fill K segments."""
        if not self.halves or any(half.most < k for pair in self.halves for half in pair):
            return None
        pairs = [agreement(a.labels(k), b.labels(k)).adjusted_rand for a, b in self.halves]
        return float(np.mean(pairs))

    def gains(self) -> dict[int, float]:
        """For each K, a mixture's log-likelihood over one cloud's, less what its segments cost."""
        whole = self.whole
        if (one := whole.cut(1).log_likelihood) is None:
            return {}
        gains = {k: (whole.cut(k).log_likelihood or 0) - one for k in range(2, whole.most + 1)}
        clients, axes = whole.training.points.shape
        cost = LEAST_COST + RELATIVE_COST * gains[min(10, whole.most)] + (axes + 1) / clients  # AIC
        return {k: gain - (k - 1) * cost for k, gain in gains.items()}

    def best_between_halves(self) -> float:
        """At any K that fits nearly as well as the best."""
        gains = {k: gain for k, gain in self.gains().items() if k <= MOST_PERSONAS}
        least = max(gains.values()) - GAIN_SLACK * abs(max(gains.values()))
        return max(self.between_halves(k) or 0 for k, gain in gains.items() if gain >= least)


def mixture_trials(settings: Settings, samples: Samples) -> Trials:
    """By the recipe's own method and map, since every run's verdict rests on them."""
    own = settings.model.model_copy(update={"method": None, "map": "batch"})
    return Trials(settings.model_copy(update={"model": own}), samples, "mixture")


def choose_recipe(
    settings: Settings, samples: Samples, mixture: Trials, standing: Model | None
) -> tuple[Trials, RecipeChoice | None]:
    """The trials of the recipe that the fits will use, and why, if the settings leave it open."""
    model = settings.model
    own = mixture if mixture.settings == settings else Trials(settings, samples, "mixture")
    if model.recipe != "stable" or model.method:
        return own if model.recipe == "mixture" else Trials(settings, samples, model.recipe), None
    # Neither is judged at the K that is asked for, so that the choice does not depend on it.
    personas = own.best_between_halves()
    before = standing and standing.chosen_recipe
    favour = {"mixture": STANDING_BONUS, "kmeans": -STANDING_BONUS}.get(before or "", 0)
    found = f"between halves of the clients, its personas agree at {personas:.2f}"
    if personas + favour >= STABLE_ENOUGH:
        return own, RecipeChoice("mixture", f"The mixture recipe is used: {found}.")
    kmeans = Trials(settings, samples, "kmeans")
    compact = kmeans.between_halves(KMEANS_K)
    if compact is None:
        return kmeans, RecipeChoice("kmeans", "The k-means recipe is used: the clients are few.")
    found += f", and k-means segments at {compact:.2f}"
    if personas + favour >= compact - KMEANS_LEAD:
        return own, RecipeChoice("mixture", f"The mixture recipe is used: {found}.")
    return kmeans, RecipeChoice("kmeans", f"The mixture recipe gives way to k-means: {found}.")
