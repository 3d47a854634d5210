"""The map and Ward's method against R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from banksom.cluster import SOM
from banksom.cluster.grid import Grid
from banksom.cluster.ward import cut, ward_linkage

REFERENCE = Path(__file__).parents[1] / "reference"
SETS = ["scenario_a", "iris", "ruspini"]


def table(name, file):
    return pd.read_csv(REFERENCE / name / f"{file}.csv", float_precision="round_trip")


def data(name):
    return table(name, "data").drop(columns="class", errors="ignore").to_numpy(float)


def runs(name):
    return json.loads((REFERENCE / name / "som_runs.json").read_text())


# kohonen draws lots between tied units, so only the runs without ties can be repeated.
RUNS = [
    (name, run)
    for name in SETS
    for run, facts in runs(name)["runs"].items()
    if facts["reproducible_with_plain_argmin"]
]


@pytest.mark.parametrize(("name", "run"), RUNS)
def test_codes_and_best_units_are_kohonens(name, run):
    setup = runs(name)
    facts = setup["runs"][run]
    som = SOM(
        setup["ydim"],
        setup["xdim"],
        facts["rlen"],
        init=table(name, "som_init").to_numpy(),
        radius=None if "default" in run else facts["radius"],
        neighbourhood=facts["neighbourhood"],
    ).fit(data(name))
    codes = table(name, "som_codes").query("run == @run").iloc[:, 2:]
    np.testing.assert_allclose(som.codebook_, codes, rtol=0, atol=1e-10)
    if not facts["bmus_depend_on_rng"]:
        np.testing.assert_array_equal(som.labels_ + 1, table(name, "som_bmus")[run])


@pytest.mark.parametrize("name", SETS)
def test_grid_is_kohonens(name):
    grid = Grid(runs(name)["ydim"], runs(name)["xdim"])
    np.testing.assert_array_equal(grid.positions, table(name, "som_grid"))


@pytest.mark.parametrize("name", SETS)
def test_ward_merges_heights_and_cuts_are_hclusts(name):
    X = data(name)
    expected = table(name, "merges").query("method == 'ward.D2'")
    pairs = expected[["left", "right"]].to_numpy()
    linkage = ward_linkage(X)
    np.testing.assert_allclose(linkage[:, 2], expected["height"], atol=1e-10)
    np.testing.assert_array_equal(
        linkage[:, :2], np.sort(np.where(pairs < 0, -pairs, pairs + len(X)) - 1)
    )
    cuts = table(name, "cuts_by_k")
    for k in range(2, 11):
        np.testing.assert_array_equal(cut(linkage, k) + 1, cuts[f"ward_k{k}"])


def test_the_thesis_map_and_its_clusters():
    expected = json.loads((REFERENCE / "scenario_a" / "thesis_som_ward.json").read_text())
    som = SOM(3, 10, expected["rlen"], init=expected["init"]).fit(data("scenario_a"))
    np.testing.assert_allclose(som.codebook_, expected["codes"], atol=1e-10)
    assert list(cut(ward_linkage(som.codebook_), 3) + 1) == expected["unit_cluster"]
