"""The recipes. Each is one module that meets `Recipe`, under its name in model.recipe."""

from collections.abc import Callable
from typing import Protocol

import pandas as pd

from banksom.arrays import Floats
from banksom.catalogue import Catalogue
from banksom.cluster.ward import map_linkage
from banksom.modelling import kmeans, mixture, thesis
from banksom.modelling.model import Cut, Map
from banksom.modelling.preparation import Matrix, Preparation, Training
from banksom.settings.model import RecipeName


class Recipe(Protocol):
    SCALE: tuple[float, float]
    """The matrix gate holds every scaled value within these ends."""
    HIGHEST_CORRELATION: float
    """And every pair of columns within this."""
    WEIGHTED_UNITS: bool
    """Whether a unit counts as often as it has clients when units are clustered, or once."""

    def prepare(
        self, training: pd.DataFrame, catalogue: Catalogue, horizon: int
    ) -> tuple[Preparation, dict[str, str]]:
        """Fit the preparation, and say why each dropped column went."""

    def map_size(self, points: Matrix, k: int, sample: int) -> tuple[int, int, int]:
        """Rows, columns and epochs."""

    def cuts(self, training: Training, som: Map, most: int, seed: int) -> Callable[[int], Cut]:
        """A function that divides the map's space into any number of clusters up to `most`."""


# "stable" is a choice between two recipes (see trials.py). Where none was made, it is k-means.
RECIPES: dict[RecipeName, Recipe] = {
    "stable": kmeans,
    "mixture": mixture,
    "kmeans": kmeans,
    "thesis": thesis,
}


def ward_tree(som: Map, recipe: RecipeName) -> Floats:
    return map_linkage(som.codebook, som.hits, RECIPES[recipe].WEIGHTED_UNITS)
