"""Clustering methods as scikit-learn estimators. A method's module loads when it is first used."""

from importlib import import_module
from typing import Any

_MODULES = {
    "Agglomerative": "agglomerative",
    "CLARA": "medoids",
    "DIANA": "diana",
    "FuzzyCMeans": "fuzzy",
    "GrownMapWard": "map_ward",
    "PAM": "medoids",
    "TwoStep": "two_step",
    "WardKMeans": "ward_kmeans",
    "GHSOM": "gsom",
    "GSOM": "gsom",
    "SOM": "som",
    "SOMWard": "map_ward",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
