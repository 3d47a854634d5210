"""The recipes. Each is one module that meets `Recipe`, under its name in model.recipe."""

from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.arrays import Floats
from banksom.cluster.ward import ward_linkage
from banksom.modelling import stable, thesis
from banksom.modelling.model import Cut, Map
from banksom.modelling.preparation import Matrix, Preparation
from banksom.settings.model import RecipeName


class Recipe(Protocol):
    SCALE: tuple[float, float]
    """The matrix gate holds every scaled value within these ends."""
    HIGHEST_CORRELATION: float
    """And every pair of columns within this."""

    def prepare(self, training: pd.DataFrame) -> tuple[Preparation, dict[str, str]]:
        """Fit the preparation, and say why each dropped column went."""

    def map_size(self, points: Matrix, k: int, sample: int) -> tuple[int, int, int]:
        """Rows, columns and epochs."""

    def unit_weights(self, som: Map) -> NDArray[np.int64] | None:
        """How much each prototype counts when they are clustered. None counts each once."""

    def cut_map(self, points: Matrix, som: Map, k: int, seed: int) -> Cut:
        """Divide the map's space into `k` clusters."""


RECIPES: dict[RecipeName, Recipe] = {"stable": stable, "thesis": thesis}


def map_linkage(som: Map, recipe: RecipeName) -> Floats:
    return ward_linkage(som.prototypes, RECIPES[recipe].unit_weights(som))
