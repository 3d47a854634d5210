"""The kinds of `RandomBank` that the recipes are judged on, and their features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from banksom.catalogue import Catalogue, feature_name
from banksom.workspace import Workspace
from banksom.workspace.run import new_run
from tests.modelling.random_bank import RandomBank
from tests.modelling.random_personas import life_stages, random_personas
from tests.support import compute_features


def overlapping(rng, clients, young):
    """Five personas of like size."""
    return RandomBank(random_personas(rng, rng.uniform(0.8, 1.2, 5), 0.72), clients, rng, young)


def stages_of_life(rng, clients, young):
    """Seven personas of 32% down to 4%."""
    return RandomBank(life_stages(rng), clients, rng, young, variety=0.62)


def three_to_ten(rng, clients, young):
    """The smallest persona has 2% to 15% of the clients."""
    shares = np.geomspace(1, rng.uniform(0.07, 0.25), rng.integers(3, 11))
    return RandomBank(random_personas(rng, shares, 0.95), clients, rng, young)


def without_personas(rng, clients, young):
    return RandomBank(random_personas(rng, [1, 1], 0), clients, rng, young)


@dataclass
class Features:
    by_horizon: dict[int, pd.DataFrame]
    """By client id, with columns named without their horizon."""
    catalogue: Catalogue

    def without_categories(self):
        kept = [name for name in self.by_horizon[12] if not self.catalogue[name].category]
        return Features({h: table[kept] for h, table in self.by_horizon.items()}, self.catalogue)


def features_of(settings, month, root):
    workspace = Workspace(root)
    workspace.create()
    with new_run(settings, workspace, month) as run:
        tables = compute_features(run)[1]
        frames = {h: pd.read_parquet(file) for h, file in tables.files.items()}
    by_horizon = {
        horizon: frame.set_index("client_id").rename(columns=feature_name).astype(np.float32)
        for horizon, frame in frames.items()
    }
    return Features(by_horizon, tables.catalogue)
