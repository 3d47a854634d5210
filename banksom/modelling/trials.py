"""Trial fits on the largest sample and on its halves, which tell how well each K fits and holds."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from banksom.catalogue import Catalogue
from banksom.modelling.fitting import TooFewClientsError, clean, count_distinct, cuts, fit_map
from banksom.modelling.model import Cut
from banksom.modelling.samples import Fit, Samples, published_horizon
from banksom.settings import Settings
from banksom.settings.model import RecipeName
from banksom.validity.agreement import agreement

CLIENTS = 12_000
"""Of the largest sample, so that the cost does not grow with the bank."""
FEWEST_HALVED = 20
MOST_SPLITS = 3
CLIENTS_IN_ALL_SPLITS = 3000
"""One split of a small bank is a matter of luck, so it is split several times."""
MOST_PERSONAS = 12
LEAST_COST, RELATIVE_COST = 0.01, 0.05
"""A segment must gain this much log-likelihood a client, and this share of what ten gain. Cutting
one persona in two always gains a little, because no persona is quite Gaussian."""
FULL_BREADTH = 0.5
"""A gain counts for less where two segments differ mostly in one topic, which is a habit."""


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
        self.labels = cache(lambda k: self.cut(k).clusters_at(self.points))

    def cut(self, k: int) -> Cut:
        return self._cut(min(k, self.most))


class Trials:
    """Of one recipe, on the published horizon. Each is fitted when it is first needed."""

    def __init__(
        self, settings: Settings, catalogue: Catalogue, clients: pd.DataFrame, recipe: RecipeName
    ) -> None:
        self.settings, self.catalogue, self.recipe = settings, catalogue, recipe
        model, horizon = settings.model, published_horizon(settings)
        most = max(MOST_PERSONAS, model.k_range[1] + 1, 0 if model.k == "auto" else model.k)
        self.fit = Fit(horizon, 1, most, recipe)
        self.clients = clients[:CLIENTS]

    def _trial(self, clients: pd.DataFrame) -> Trial:
        return Trial(self.settings, self.catalogue, self.fit, clients, self.clients)

    @cached_property
    def whole(self) -> Trial:
        return self._trial(self.clients)

    @cached_property
    def halves(self) -> list[tuple[Trial, Trial]]:
        """The clients are in random order, so each binary digit of their position splits them."""
        positions = np.arange(len(self.clients))
        if len(positions) < FEWEST_HALVED:
            return []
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

    @cached_property
    def gains(self) -> dict[int, float]:
        """For each K, a mixture's log-likelihood over one cloud's, less what its segments cost."""
        whole = self.whole
        qualities = [each for k in range(whole.most) if (each := whole.cut(k + 1).quality)]
        if not qualities:
            return {}
        steps = np.diff([each.log_likelihood for each in qualities])
        breadths = np.array([each.breadth for each in qualities[1:]])
        gains = np.cumsum(steps * np.minimum(1, breadths / FULL_BREADTH) ** 2)
        clients, axes = whole.training.points.shape
        akaike = (axes + 1) / clients
        cost = LEAST_COST + RELATIVE_COST * steps[:9].sum() + akaike
        return {k: float(gain - (k - 1) * cost) for k, gain in enumerate(gains, start=2)}


def mixture_trials(settings: Settings, samples: Samples) -> Trials:
    """By the recipe's own method and map, since every run's verdict rests on them."""
    own = settings.with_model(method=None, map="batch")
    clients = samples.read(published_horizon(settings), limit=CLIENTS)
    return Trials(own, samples.catalogue, clients, "mixture")
