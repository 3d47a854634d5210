"""profiles.csv: every feature and client column by segment, exact over all segmented clients."""

from pathlib import Path

import pandas as pd

from banksom.arrays import Floats
from banksom.catalogue import Feature
from banksom.io.spreadsheet import write_csv
from banksom.modelling.features import present_features
from banksom.modelling.labelling import assigned_segments
from banksom.modelling.samples import published_horizon
from banksom.profiles.client_table import profile_client_table
from banksom.profiles.groups import Groups, map_features
from banksom.profiles.statistics import Row, describe_numbers
from banksom.run import Run

TEXTS = ("source", "feature", "category", "description", "unit")
FIGURES = (
    *("mean", "sd", "q1", "median", "q3", "share_nonzero"),
    *("bank_mean", "bank_median", "bank_share_nonzero", "effect_size"),
)
COLUMNS = (
    *("segment", "segment_name", *TEXTS, "clients", *FIGURES),
    *("test", "statistic", "p_value", "withheld"),
)


def write_profiles(run: Run) -> None:
    groups = Groups(assigned_segments(run))
    rows = [*_profile_features(run, groups), *profile_client_table(run, groups.sizes)]
    table = pd.DataFrame(rows, columns=list(COLUMNS)).sort_values("segment", kind="stable")
    table["segment_name"] = table["segment"].astype(str).map(run.notes()["names"]["shown"])
    write_csv(table, run.folder / "profiles.csv")
    table.to_parquet(_unescaped_path(run), index=False)


def read_profiles(run: Run) -> pd.DataFrame:
    """The rows of profiles.csv, without the apostrophes that guard a spreadsheet."""
    return pd.read_parquet(_unescaped_path(run))


def _unescaped_path(run: Run) -> Path:
    return run.work / "profiles.parquet"


def _profile_features(run: Run, groups: Groups) -> list[Row]:
    horizon = published_horizon(run.settings)

    def profile(feature: Feature, parts: list[Floats]) -> list[Row]:
        about = {
            "source": "transactions",
            "feature": feature.column(horizon),
            "description": feature.describe(run.settings.features.money_scale),
            "unit": feature.unit,
        }
        rows = describe_numbers(parts, feature.unit, run.settings.report.min_clients)
        return [{**row, **about, "segment": n} for n, row in zip(groups.sizes, rows, strict=True)]

    profiled = map_features(run, horizon, present_features(run, horizon), groups, profile)
    return [row for rows in profiled for row in rows]
