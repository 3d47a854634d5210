"""TwoStep clustering of continuous and categorical columns (Chiu et al. 2001), as in SPSS."""

import json
from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from banksom.arrays import Floats
from banksom.cluster import two_step_statistics as statistics
from banksom.cluster.cf_tree import CFTree, Layout, distances
from banksom.cluster.estimator import TakesGaps
from banksom.cluster.merging import merge_all
from banksom.cluster.mixed import Coding, Rows
from banksom.cluster.ward import cut

FORMAT = "banksom.TwoStep/1"
NOISE = -1
NOISE_RADII = 3
"""With Euclidean distance, noise lies this many root mean square radii from every cluster."""
ROWS_A_SUBCLUSTER = 10
"""With noise handling, subclusters must be large enough for a stray one to look small."""


@dataclass(eq=False, repr=False)
class TwoStep(ClusterMixin, TakesGaps):
    """A CF tree sums the rows up in subclusters, which are then merged bottom-up.

    `categorical` lists columns by name or position; a data frame's text columns always are.
    `n_clusters="auto"` chooses up to `max_clusters`, by the `criterion` ("bic" or "aic") and then
    by the largest jump in distance. With `noise=0.25`, subclusters under a quarter of the largest
    stay out of the merging, and rows that fit no cluster are labelled -1. `standardize=False`
    applies to `distance="euclidean"` only, as the log-likelihood does not depend on units.

    A fit has `labels_` (largest cluster first), `n_clusters_`, `bic_`, `aic_` and
    `distance_ratios_` (each from one cluster up), `cluster_centers_` (of the continuous columns),
    `importance_` and the subclusters' `linkage_`. The order of the rows does not matter.
    """

    n_clusters: int | str | None = "auto"
    _: KW_ONLY
    categorical: Sequence[str | int] | None = None
    distance: str = "log-likelihood"
    criterion: str = "bic"
    max_clusters: int = 15
    max_subclusters: int = 1024
    noise: float = 0.0
    standardize: bool = True
    random_state: int | None = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._frame(X, reset=True)
        categorical = self._categorical_columns(frame)
        self._check_parameters(bool(categorical))
        rows = Rows.of(frame, categorical)
        standardize = self.standardize or self.distance != "euclidean"
        self.coding_ = Coding.fit(rows, categorical, standardize)
        self.subclusters_, self.threshold_ = np.empty((0, self.coding_.starts[-1])), 0.0
        return self._learn(rows)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows to the model and form the clusters anew. `labels_` are then these rows'."""
        if not hasattr(self, "subclusters_"):
            return self.fit(X)
        return self._learn(Rows.of(self._frame(X, reset=False), self.coding_.categorical))

    def predict(self, X: Any) -> NDArray[np.int32]:
        check_is_fitted(self)
        return self._label(Rows.of(self._frame(X, reset=False), self.coding_.categorical))

    def save(self, path: str | Path) -> None:
        """As JSON. A subcluster of one row gives that row away, so guard it like the data."""
        check_is_fitted(self)
        stored = {
            "format": FORMAT,
            "parameters": self.get_params(),
            "columns": getattr(self, "feature_names_in_", None),
            "coding": asdict(self.coding_),
            "threshold": self.threshold_,
            "subclusters": self.subclusters_,
        }
        Path(path).write_text(json.dumps(stored, default=lambda v: np.asarray(v).tolist()), "utf-8")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        stored = json.loads(Path(path).read_text("utf-8"))
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise ValueError(f"{path} is not a model in the format {FORMAT}. Fit it again.")
        model = cls(**stored["parameters"])
        model.coding_, model.threshold_ = Coding(**stored["coding"]), stored["threshold"]
        model.subclusters_ = np.array(stored["subclusters"])
        model.n_features_in_ = len(model.coding_.means) + len(model.coding_.levels)
        if stored["columns"] is not None:
            model.feature_names_in_ = np.array(stored["columns"], object)
        model._form_clusters()
        return model

    @property
    def _layout(self) -> Layout:
        return Layout(
            len(self.coding_.means), len(self.coding_.levels), self.distance == "euclidean"
        )

    def _learn(self, rows: Rows) -> Self:
        coding = self.coding_.including(rows)
        limit = self.max_subclusters
        if self.noise:
            count = rows.count + int(self.subclusters_[:, 0].sum())
            limit = min(limit, max(count // ROWS_A_SUBCLUSTER, 2 * self.max_clusters))
        tree = CFTree(self._layout, int(coding.starts[-1]), limit, self.threshold_)
        tree.add(coding.widened(self.subclusters_, self.coding_))
        seed = np.random.default_rng(self.random_state).integers(2**63)
        for block in coding.features(rows, rows.order(int(seed))):
            tree.add(block)
        self.coding_, self.subclusters_, self.threshold_ = coding, tree.leaves(), tree.threshold
        self._form_clusters()
        self.labels_ = self._label(rows)
        return self

    def _form_clusters(self) -> None:
        sizes = self.subclusters_[:, 0]
        kept = self.subclusters_[sizes >= self.noise * sizes.max()]
        self.linkage_ = _merge(kept.copy(), self._layout)

        def clusters(k: int) -> Floats:
            features = np.zeros((k, kept.shape[1]))
            np.add.at(features, cut(self.linkage_, k), kept)
            return features[np.argsort(-features[:, 0], kind="stable")]

        distinct = 1 + int(np.count_nonzero(self.linkage_[:, 2]))
        solutions = [clusters(k) for k in range(1, min(self.max_clusters, distinct) + 1)]
        self.bic_, self.aic_ = statistics.criteria(solutions, self._layout)
        self.distance_ratios_ = statistics.distance_ratios(self.linkage_, len(solutions))
        if isinstance(self.n_clusters, Integral):
            self.n_clusters_: int = int(self.n_clusters)
        else:
            criterion = self.bic_ if self.criterion == "bic" else self.aic_
            self.n_clusters_ = statistics.choose_count(criterion, self.distance_ratios_)
        if self.n_clusters_ > distinct:
            raise ValueError(
                f"There are {distinct} distinct rows or subclusters among "
                f"n_samples={sizes.sum():.0f}, too few for {self.n_clusters} clusters. Ask for "
                "fewer clusters, or for less noise."
            )
        self.clusters_ = clusters(self.n_clusters_)
        means, _ = statistics.moments(self.clusters_, len(self.coding_.means))
        self.cluster_centers_ = means * self.coding_.scales + self.coding_.means
        names = list(getattr(self, "feature_names_in_", range(self.n_features_in_)))
        self.importance_ = statistics.importance(self.clusters_, self.coding_, names)

    def _label(self, rows: Rows) -> NDArray[np.int32]:
        if not self.noise:
            critical = np.inf
        elif self.distance == "euclidean":
            _, variances = statistics.moments(self.clusters_, len(self.coding_.means))
            critical = NOISE_RADII * np.sqrt(variances.sum(axis=1).mean()) + 1e-9
        else:
            critical = self.coding_.log_volume()
        labels = []
        for block in self.coding_.features(rows, np.arange(rows.count)):
            apart = distances(block, self.clusters_, self._layout)
            labels.append(np.where(apart.min(axis=1) > critical, NOISE, apart.argmin(axis=1)))
        return np.concatenate(labels).astype(np.int32)

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            dtype = np.float64 if self.categorical is None and reset else None
            if not reset and not self.coding_.categorical:
                dtype = np.float64
            array = validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite=False)
            return pd.DataFrame(array, dtype=array.dtype, copy=False)
        if X.empty:
            raise ValueError("TwoStep needs at least one row and one column.")
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def _categorical_columns(self, frame: pd.DataFrame) -> list[int]:
        names, found = list(frame.columns), set()
        for column in () if self.categorical is None else self.categorical:
            if column not in (names if isinstance(column, str) else range(len(names))):
                raise ValueError(f"There is no column {column!r} to take as categorical.")
            found.add(names.index(column) if isinstance(column, str) else int(column))
        for position, dtype in enumerate(frame.infer_objects().dtypes):
            if is_bool_dtype(dtype) or not is_numeric_dtype(dtype):
                found.add(position)
        return sorted(found)

    def _check_parameters(self, has_categories: bool) -> None:
        is_count = isinstance(self.n_clusters, Integral) and int(self.n_clusters) >= 1
        demands = {
            "n_clusters is 'auto' or at least 1": is_count or self.n_clusters in ("auto", None),
            "distance is 'log-likelihood' or 'euclidean'": self.distance
            in ("log-likelihood", "euclidean"),
            "Euclidean distance takes no categorical columns": self.distance != "euclidean"
            or not has_categories,
            "criterion is 'bic' or 'aic'": self.criterion in ("bic", "aic"),
            "noise is at least 0 and below 1": 0 <= self.noise < 1,
            "max_clusters is at least 1": self.max_clusters >= 1,
            "max_subclusters is from 16 to 10,000": 16 <= self.max_subclusters <= 10_000,
        }
        if unmet := [demand for demand, is_met in demands.items() if not is_met]:
            raise ValueError(f"In TwoStep, {'; '.join(unmet)}.")


def _merge(features: Floats, layout: Layout) -> Floats:
    def join(a: int, b: int) -> Floats:
        features[a] += features[b]
        return np.asarray(distances(features[a : a + 1], features, layout)[0])

    return merge_all(distances(features, features, layout), join)
