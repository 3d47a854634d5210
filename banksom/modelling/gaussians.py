"""A mixture of Gaussians that share one covariance and differ in size, fitted by EM.

The shared covariance holds what varies inside every segment, such as income, so that this counts
for little in telling segments apart. scikit-learn's has no tempering, and cannot merge components.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from banksom.arrays import Floats, Indices
from banksom.modelling.model import Cut

RIDGE = 0.015
"""Added to every variance, as a share of the mean. It hides the lumps along weak components."""
HARDNESS = 1.15
"""Makes up for the ridge, which alone would blur neighbouring segments into one."""
SIZE_WEIGHT = 0.8
"""Under 1, a large segment takes less from its neighbours, and the boundaries move less."""
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Mixture:
    shares: Floats
    means: Floats
    precision: Floats

    def pairs(self) -> tuple[Indices, Indices, Floats]:
        """Every two components, and the difference of their means."""
        a, b = np.triu_indices(len(self.shares), 1)
        return a, b, self.means[a] - self.means[b]

    def terms(self, hardness: float, size_weight: float) -> tuple[Floats, Floats]:
        """The slopes and intercepts of the components' scores, which are linear."""
        slopes = hardness * self.means @ self.precision
        return slopes, size_weight * np.log(self.shares) - (slopes * self.means).sum(axis=1) / 2


class Clients:
    """The points that mixtures are fitted to."""

    def __init__(self, points: Floats) -> None:
        self.middle = points.mean(axis=0)
        self.centred = np.ascontiguousarray((points - self.middle).T)
        covariance = self.centred @ self.centred.T / len(points)
        self.total = covariance + RIDGE * covariance.diagonal().mean() * np.eye(len(covariance))

    def estimate(self, memberships: Floats) -> Mixture:
        """From a row of memberships for each component."""
        mass = memberships.sum(axis=1) + 1e-9
        sums = np.dot(memberships, self.centred.T)  # `@` holds the interpreter for a small result
        return self._with(mass / mass.sum(), sums / mass[:, None])

    def _with(self, shares: Floats, means: Floats) -> Mixture:
        return Mixture(shares, means, np.linalg.inv(self.total - (means.T * shares) @ means))

    def _expect(
        self, mixture: Mixture, hardness: float, size_weight: float
    ) -> tuple[Floats, float]:
        slopes, intercepts = mixture.terms(hardness, size_weight)
        scores = slopes @ self.centred
        scores += intercepts[:, None]
        top = scores.max(axis=0)
        odds = np.exp(np.subtract(scores, top, out=scores), out=scores)
        sums = odds.sum(axis=0)
        shared = np.linalg.slogdet(mixture.precision)[1] - (mixture.precision * self.total).sum()
        odds /= sums
        return odds, float((top + np.log(sums)).mean() / hardness + shared / 2)

    def log_likelihood(self, mixture: Mixture) -> float:
        """For each client, less a constant."""
        return self._expect(mixture, 1, 1)[1]

    def refine(self, mixture: Mixture, rounds: int) -> Mixture:
        last = -np.inf
        for _ in range(rounds):
            memberships, fit = self._expect(mixture, HARDNESS, SIZE_WEIGHT)
            if abs(fit - last) < TOLERANCE:
                break
            mixture, last = self.estimate(memberships), fit
        return mixture

    def merge_closest(self, mixture: Mixture, discount: Callable[[Floats], Floats]) -> Mixture:
        """By Ward's criterion in the mixture's metric, times the `discount` of each difference."""
        shares, means = mixture.shares, mixture.means
        a, b, differences = mixture.pairs()
        squared = (differences @ mixture.precision * differences).sum(axis=1)
        costs = squared * discount(differences) * shares[a] * shares[b] / (shares[a] + shares[b])
        pair = [a[costs.argmin()], b[costs.argmin()]]
        joined = np.average(means[pair], axis=0, weights=shares[pair])
        return self._with(
            np.append(np.delete(shares, pair), shares[pair].sum()),
            np.vstack([np.delete(means, pair, axis=0), joined]),
        )

    def as_cut(self, mixture: Mixture) -> Cut:
        """Centres of which the nearest is the likeliest component."""
        means = mixture.means
        # Only the K - 1 directions between the centres decide which is nearest.
        white = np.linalg.cholesky(mixture.precision)
        metric = white @ np.linalg.qr(((means[1:] - means[0]) @ white).T)[0]
        # A smaller segment's centre lies further out along one more axis, where every client is 0.
        rarity = np.log(mixture.shares.max() / mixture.shares) * SIZE_WEIGHT / HARDNESS
        centres = np.column_stack([(means + self.middle) @ metric, np.sqrt(2 * rarity)])
        return Cut(
            centres.astype(np.float32),
            np.arange(len(means)),
            np.pad(metric, ((0, 0), (0, 1))).astype(np.float32),
        )
