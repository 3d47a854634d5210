"""Read what R computed. tests/reference/README.md says how it was made."""

import json
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent / "reference"
DATA_SETS = {"scenario_a": 3, "iris": 3, "ruspini": 4}


def table(name, file, **options):
    return pd.read_csv(FOLDER / name / f"{file}.csv", float_precision="round_trip", **options)


def rows(name):
    return table(name, "data").drop(columns="class", errors="ignore").to_numpy(float)


def summary(name):
    return json.loads((FOLDER / name / "summary.json").read_text())


def same_partition(a, b):
    return list(pd.factorize(pd.Series(a))[0]) == list(pd.factorize(pd.Series(b))[0])
