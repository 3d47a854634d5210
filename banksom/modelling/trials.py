"""Trial fits on the largest sample and on its halves, which tell how well each K fits and holds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.catalogue import Catalogue
from banksom.modelling.fitting import TooFewClientsError, clean, count_distinct, cuts, fit_map
from banksom.modelling.model import Cut
from banksom.modelling.samples import Fit, Samples, published_horizon
from banksom.second_process import aside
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
        self._cut_with = settings, replace(fit, k=self.most), self.training, self.map
        self._cuts: dict[int, Cut] = {}

    def __getstate__(self) -> dict[str, Any]:
        """The function cannot be pickled, so the second process makes its own."""
        return {name: value for name, value in vars(self).items() if name != "_cut_into"}

    @cached_property
    def _cut_into(self) -> Callable[[int], Cut]:
        return cuts(*self._cut_with)

    def cut(self, k: int) -> Cut:
        if (k := min(k, self.most)) not in self._cuts:
            self._cuts[k] = self._cut_into(k)
        return self._cuts[k]

    def labels(self, k: int) -> NDArray[Any]:
        return self.cut(k).clusters_at(self.points)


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
        self._trial = partial(Trial, settings, catalogue, self.fit, judged=self.clients)
        self._agreements: dict[int, float | None] = {}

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
        others = [aside(self._trial, self.clients[~side]) for side in sides]
        try:
            ones = [self._trial(self.clients[side]) for side in sides]
            return [(one, other()) for one, other in zip(ones, others, strict=True)]
        except TooFewClientsError:
            return []

    def between_halves(self, k: int) -> float | None:
        """The adjusted Rand of fits that share no client. None if a half cannot fill K segments."""
        if k not in self._agreements:
            self._agreements |= _agreements(self.halves, [k])
        return self._agreements[k]

    def begin_between_halves(self, ks: Sequence[int]) -> Callable[[], dict[int, float | None]]:
        """The second process takes half of the Ks. Call what is returned for all of them."""
        if self.recipe == "mixture":  # its Ks share most of their work
            return lambda: {k: self.between_halves(k) for k in ks}
        theirs = [k for k in ks if k not in self._agreements][1::2]
        answer = aside(_agreements, self.halves, theirs)

        def finish() -> dict[int, float | None]:
            ours = {k: self.between_halves(k) for k in ks if k not in theirs}
            self._agreements |= ours | answer()
            return {k: self._agreements[k] for k in ks}

        return finish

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


def _agreements(halves: list[tuple[Trial, Trial]], ks: list[int]) -> dict[int, float | None]:
    def at(k: int) -> float | None:
        if not halves or any(half.most < k for pair in halves for half in pair):
            return None
        pairs = [agreement(a.labels(k), b.labels(k)).adjusted_rand for a, b in halves]
        return float(np.mean(pairs))

    return {k: at(k) for k in ks}


def mixture_trials(settings: Settings, samples: Samples) -> Trials:
    """By the recipe's own method and map, since every run's verdict rests on them."""
    own = settings.with_model(method=None, map="batch")
    clients = samples.read(published_horizon(settings), limit=CLIENTS)
    return Trials(own, samples.catalogue, clients, "mixture")
