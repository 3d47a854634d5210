"""The methods by name, as `banksom cluster --method` and `model.method` know them.

Importing this module loads no numerical library, so settings and `--help` can use the names.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from banksom import cluster

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Method:
    make: Callable[[int, int], Any]
    """An unfitted estimator, given the number of clusters and the seed."""
    nested: bool = False
    """Its clusters for every K are cuts of one `linkage_` of the rows."""
    two_level: bool = False
    """It trains a map, and its `linkage_` is a tree of the map's units."""
    quadratic: bool = False
    """It holds the distances between all rows."""
    any_distance: bool = False
    """It takes Manhattan, maximum and squared distance too."""
    on_prototypes: bool = False
    """It gives segments of a useful size on a map's prototypes."""

    def fit(
        self,
        X: Any,
        k: int,
        seed: int = 0,
        weights: "ArrayLike | None" = None,
        **parameters: Any,
    ) -> Any:
        """The fitted estimator. One that takes no weights is fitted without them."""
        from sklearn.utils.validation import has_fit_parameter

        from banksom.cluster.threads import single_threaded_blas, single_threaded_openmp

        estimator = self.make(k, seed).set_params(**parameters)
        is_weighted = weights is not None and has_fit_parameter(estimator, "sample_weight")
        with single_threaded_blas(), single_threaded_openmp():
            return estimator.fit(X, **({"sample_weight": weights} if is_weighted else {}))


class Partitions:
    """One method's labels for the same rows at any K. A tree is built only once."""

    def __init__(
        self,
        method: Method,
        X: Any,
        seed: int = 0,
        weights: "ArrayLike | None" = None,
        **parameters: Any,
    ) -> None:
        self._rows = X
        self._fit = partial(method.fit, X, seed=seed, weights=weights, **parameters)
        self.linkage: NDArray[Any] | None = None
        self._leaves: NDArray[Any] | slice = slice(None)
        if method.nested or method.two_level:
            fitted = self._fit(k=1)
            self.linkage = fitted.linkage_
            if method.two_level:
                self._leaves = fitted.units_.searchsorted(fitted.som_.labels_)

    def __call__(self, k: int) -> "NDArray[Any]":
        from banksom.cluster.ward import cut

        if self.linkage is not None:
            return cut(self.linkage, min(k, len(self.linkage) + 1))[self._leaves]
        fitted = self._fit(k=k)
        labels: NDArray[Any] = (
            fitted.labels_ if hasattr(fitted, "labels_") else fitted.predict(self._rows)
        )
        return labels


def _kmeans(k: int, seed: int) -> Any:
    from sklearn.cluster import KMeans

    return KMeans(k, n_init=20, tol=1e-6, random_state=seed)


def _mixture(k: int, seed: int) -> Any:
    from sklearn.mixture import GaussianMixture

    return GaussianMixture(k, n_init=5, random_state=seed)


def _tree(linkage: str, *, any_distance: bool, on_prototypes: bool) -> Method:
    return Method(
        lambda k, _: cluster.Agglomerative(k, linkage=linkage),
        nested=True,
        quadratic=True,
        any_distance=any_distance,
        on_prototypes=on_prototypes,
    )


def _grown(kind: str) -> Method:
    return Method(
        lambda k, seed: cluster.GrownMapWard(k, som=getattr(cluster, kind)(random_state=seed)),
        two_level=True,
    )


METHODS = {
    "kmeans": Method(_kmeans, on_prototypes=True),
    "pam": Method(
        lambda k, _: cluster.PAM(k), quadratic=True, any_distance=True, on_prototypes=True
    ),
    "clara": Method(
        lambda k, seed: cluster.CLARA(k, random_state=seed), any_distance=True, on_prototypes=True
    ),
    # A map fills the space between clusters with prototypes, and these three
    # tend to split off a few outlying ones and leave the rest together.
    "single": _tree("single", any_distance=True, on_prototypes=False),
    "centroid": _tree("centroid", any_distance=False, on_prototypes=False),
    "median": _tree("median", any_distance=False, on_prototypes=False),
    "complete": _tree("complete", any_distance=True, on_prototypes=True),
    "average": _tree("average", any_distance=True, on_prototypes=True),
    "mcquitty": _tree("mcquitty", any_distance=True, on_prototypes=True),
    "ward": _tree("ward", any_distance=False, on_prototypes=True),
    "diana": Method(
        lambda k, _: cluster.DIANA(k),
        nested=True,
        quadratic=True,
        any_distance=True,
        on_prototypes=True,
    ),
    "ward-kmeans": Method(
        lambda k, seed: cluster.WardKMeans(k, random_state=seed), on_prototypes=True
    ),
    "som-ward": Method(lambda k, seed: cluster.SOMWard(k, random_state=seed), two_level=True),
    "gsom": _grown("GSOM"),
    "ghsom": _grown("GHSOM"),
    "fcm": Method(lambda k, seed: cluster.FuzzyCMeans(k, random_state=seed), on_prototypes=True),
    "gmm": Method(_mixture, on_prototypes=True),
    "twostep": Method(lambda k, seed: cluster.TwoStep(k, random_state=seed), on_prototypes=True),
}

ON_PROTOTYPES = tuple(name for name, method in METHODS.items() if method.on_prototypes)
