"""Tables 5, 6 and 7: each method's agreement with the true clusters, and its separation."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from banksom.cluster import SOM
from banksom.cluster.methods import METHODS, Partitions
from banksom.study.scenarios import Scenario
from banksom.validity.agreement import agreement
from banksom.validity.scores import davies_bouldin, separation

GRID = (10, 80)
EPOCHS = 100
LEARNING_RATE = (0.1, 0.01)

Labels = NDArray[Any]


def table_5(scenario: Scenario, seed: int) -> pd.DataFrame:
    names = ["K-means", "PAM", "CLARA", "Complete", "Average", "McQuitty", "Ward", "DIANA"]
    return _scores(scenario, {name: _direct(scenario, name, seed) for name in names})


def table_6(scenario: Scenario, seed: int) -> pd.DataFrame:
    maps = {
        f"{mode.capitalize()} {init}": _map(scenario, seed, mode, init)
        for mode in ("batch", "online")
        for init in ("random", "linear")
    }
    return _scores(scenario, {n: _on_map(scenario, som, "Ward", seed) for n, som in maps.items()})


def table_7(scenario: Scenario, seed: int) -> pd.DataFrame:
    som = _map(scenario, seed, "batch", "random")
    on_top = ["k-means", "PAM", "Ward", "DIANA"]
    labels = {f"SOM + {name}": _on_map(scenario, som, name, seed) for name in on_top}
    labels |= {name: _direct(scenario, name, seed) for name in ["K-means", "PAM", "CLARA", "Ward"]}
    return _scores(scenario, labels)


def _partitions(name: str, rows: Any, seed: int) -> Partitions:
    return Partitions(METHODS[name.lower().replace("-", "")], rows, seed)


def _direct(scenario: Scenario, name: str, seed: int) -> Labels:
    return _partitions(name, scenario.rows, seed)(scenario.k)


def _map(scenario: Scenario, seed: int, mode: str, init: str) -> Any:
    som = SOM(*GRID, EPOCHS, seed, mode=mode, init=init, learning_rate=LEARNING_RATE)
    return som.fit(scenario.rows)


def _on_map(scenario: Scenario, som: Any, name: str, seed: int) -> Labels:
    """As in the thesis, every unit counts once, whatever its number of rows."""
    labels: Labels = _partitions(name, som.codebook_, seed)(scenario.k)[som.labels_]
    return labels


def _scores(scenario: Scenario, labellings: Mapping[str, Labels]) -> pd.DataFrame:
    rows = {}
    for name, labels in labellings.items():
        agreed, separated = agreement(labels, scenario.truth), separation(scenario.rows, labels)
        rows[name] = {
            "rand": agreed.rand,
            "jaccard": agreed.jaccard,
            "fowlkes_mallows": agreed.fowlkes_mallows,
            "silhouette": separated.silhouette,
            "dunn": separated.dunn,
            "davies_bouldin": davies_bouldin(scenario.rows, labels),
        }
    return pd.DataFrame(rows).T


def side_by_side(ours: pd.DataFrame, printed: pd.DataFrame) -> str:
    """A line for each method, with the published value in brackets after ours."""
    brackets = printed.map(lambda value: "" if pd.isna(value) else f" ({value:.3f})")
    cells = ours.map(lambda value: f"{value:.3f}") + brackets.loc[ours.index]
    headings = ["Rand", "Jaccard", "Fowlkes-M.", "Silhouette", "Dunn", "Davies-B."]
    return cells.set_axis(headings, axis="columns").rename_axis(None).to_string(justify="left")
