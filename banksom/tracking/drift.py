"""Whether the clients still look as they did when the standing model was fitted.

Every limit widens for small samples, so that chance alone does not bring a refit.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import chi2

from banksom.cluster.nearest import nearest
from banksom.modelling.model import Baseline, Model, segment_means
from banksom.modelling.preparation import Matrix
from banksom.modelling.storage import model_id
from banksom.records import DriftMeasure, DriftReport
from banksom.settings.model import Drift
from banksom.validity.agreement import agreement

DECILES = np.arange(1, 10) / 10
FALSE_ALARM = 1e-4
# One feature can move with the season; a change in behaviour moves several.
FEATURES_TOLERATED = 2
FLOORS = ("agreement",)
"""The measures that drift by falling under their limit."""


def population_stability(before: NDArray[np.int64], after: NDArray[np.int64]) -> float:
    """The PSI of two histograms. Half a client in every bin keeps an empty one finite."""
    is_used = before + after > 0
    p, q = ((x[is_used] + 0.5) / (x[is_used] + 0.5).sum() for x in (before, after))
    return float(((q - p) * np.log(q / p)).sum())


def _by_chance(bins: int, before: int, after: int) -> float:
    """Without drift the index is chi-square, scaled by the sample sizes (Yurdakul 2018)."""
    return float(chi2.isf(FALSE_ALARM, bins - 1)) * (1 / before + 1 / after)


def take_baseline(model: Model, sample: pd.DataFrame) -> Baseline:
    features = sample[model.preparation.behaviours]
    edges = np.array([np.quantile(features[name], DECILES) for name in features], np.float32)
    points = model.preparation.apply(sample)
    means = segment_means(points, model.segments_at(points))
    distance = np.array(_mean_distance(points, means))
    return Baseline(edges, _histograms(features, edges), _sizes(model, points), means, distance)


def _histograms(features: pd.DataFrame, edges: Matrix) -> NDArray[np.int64]:
    counts = []
    for name, deciles in zip(features, edges, strict=True):
        # A value that fills several deciles, as 0 does for a rare channel, is a bin of its own.
        heavy = deciles[1:][np.diff(deciles) == 0]
        cuts = np.unique([*deciles, *np.nextafter(heavy, np.float32(-np.inf))])
        counts.append(np.bincount(cuts.searchsorted(features[name]), minlength=len(deciles) + 1))
    return np.array(counts)


def _sizes(model: Model, points: Matrix) -> NDArray[np.int64]:
    return np.bincount(model.segments_at(points), minlength=len(model.numbers) + 1)[1:]


def _mean_distance(points: Matrix, means: Matrix) -> float:
    return float(np.sqrt(nearest(points, means, 1)[1]).mean(dtype=np.float64))


def measure_drift(
    standing: Model, baseline: Baseline, sample: pd.DataFrame, fresh: list[Model], limits: Drift
) -> DriftReport:
    """Compare this month's largest sample with the baseline. `fresh` are its horizon's fits."""
    before, after = int(baseline.sizes.sum()), len(sample)
    allowance = 3 / min(before, after) ** 0.5
    names = standing.preparation.behaviours
    counts = _histograms(sample[names], baseline.edges)
    indices = zip(names, map(population_stability, baseline.counts, counts), strict=True)
    features = dict(sorted(indices, key=lambda item: -item[1]))
    feature_limit = max(limits.features, _by_chance(len(DECILES) + 1, before, after))

    points = standing.preparation.apply(sample)
    distance = _mean_distance(points, baseline.means)
    measures = [
        _at_most(
            "features",
            f"features with a population stability index above {feature_limit:.2f}",
            sum(index > feature_limit for index in features.values()),
            min(FEATURES_TOLERATED, len(names) - 1),
        ),
        _at_most(
            "sizes",
            "population stability index of the segment sizes",
            population_stability(baseline.sizes, _sizes(standing, points)),
            max(limits.sizes, _by_chance(len(baseline.sizes), before, after)),
        ),
        _at_most(
            "distance",
            "distance to the model, as a multiple of that at its fit",
            distance / max(float(baseline.distance), 1e-6),
            # A model sits too close to a few clients a segment for this to say anything.
            limits.distance + allowance if baseline.sizes.mean() >= 20 else None,
        ),
    ]
    if fresh:
        measures.append(_agreement(standing, sample, fresh, limits.agreement + allowance))
    has_drifted = any(measure.exceeded for measure in measures)
    return DriftReport(model_id(standing), has_drifted, measures, feature_limit, features)


def _at_most(measure: str, words: str, value: float, limit: float | None) -> DriftMeasure:
    return DriftMeasure(measure, words, value, limit, limit is not None and value > limit)


def _agreement(
    standing: Model, sample: pd.DataFrame, fresh: list[Model], slack: float
) -> DriftMeasure:
    """The standing model need only agree with the fresh fits about as they do with each other."""
    old, *new = (m.segments_at(m.preparation.apply(sample)) for m in (standing, *fresh))
    value = max(agreement(old, labels).adjusted_rand for labels in new)
    among_fresh = [agreement(a, b).adjusted_rand for a, b in combinations(new, 2)]
    limit = min(among_fresh) - slack if among_fresh else None
    words = "agreement with this month's fresh fits"
    return DriftMeasure("agreement", words, value, limit, limit is not None and value < limit)
