"""The two simulated data sets, and what the thesis printed for them."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import pandas as pd
from numpy.typing import NDArray

CORRELATION = 0.15
ELONGATION = np.array([0, 3, 1.5])
"""An elongated cluster has three equal parts, shifted by these amounts along every axis."""


@dataclass(frozen=True)
class Scenario:
    rows: NDArray[np.float64]
    truth: NDArray[np.int64]

    @property
    def k(self) -> int:
        return len(np.unique(self.truth))


def scenario_a() -> Scenario:
    table = _read("scenario_a")
    return Scenario(table.drop(columns="class").to_numpy(), table["class"].to_numpy())


def scenario_b(seed: int = 0, rows: int = 15_000) -> Scenario:
    """Eleven Gaussian clusters in the thesis's proportions, around stand-in means."""
    clusters = _read("scenario_b_means")
    sizes = (clusters["size"] * rows / clusters["size"].sum()).round().astype(int)
    members = clusters.loc[clusters.index.repeat(sizes)]
    means = members.filter(like="X").to_numpy(np.float64)
    shift = members["elongated"].to_numpy() * ELONGATION[np.arange(len(members)) % 3]
    # One draw that all columns share correlates them. A matrix root would depend on the BLAS.
    rng = np.random.default_rng(seed)
    shared, own = rng.normal(size=(len(means), 1)), rng.normal(size=means.shape)
    noise = np.sqrt(CORRELATION) * shared + np.sqrt(1 - CORRELATION) * own
    return Scenario(means + shift[:, None] + noise, members["cluster"].to_numpy())


def published(table: int) -> pd.DataFrame:
    """Methods by indices. The thesis could not compute Dunn's index for Scenario B."""
    return _read("published").query(f"table == {table}").drop(columns="table").set_index("method")


def _read(name: str) -> pd.DataFrame:
    with (files("banksom.study") / "data" / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)
