"""profiles.csv: every feature and client column by segment, exact over all segmented clients."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from banksom.arrays import Floats
from banksom.catalogue import Feature, column_name
from banksom.features.store import FeatureTables
from banksom.io.spreadsheet import write_csv
from banksom.modelling.samples import published_horizon
from banksom.profiles.client_table import profile_client_table
from banksom.profiles.groups import SegmentedFeatures
from banksom.profiles.proxies import find_proxies
from banksom.profiles.statistics import Row, describe_numbers
from banksom.records import Proxy, StageResult
from banksom.settings import Settings
from banksom.tracking.labels import Labels

TEXTS = ("source", "feature", "category", "description", "unit")
FIGURES = (
    *("mean", "sd", "q1", "median", "q3", "share_nonzero"),
    *("bank_mean", "bank_median", "bank_share_nonzero", "effect_size"),
)
COLUMNS = (
    *("segment", "segment_name", *TEXTS, "clients", *FIGURES),
    *("test", "statistic", "p_value", "withheld"),
)


@dataclass(frozen=True)
class Profiles(StageResult):
    file: Path
    """The rows of profiles.csv in Parquet, without the apostrophes that guard a spreadsheet."""
    client_columns_not_profiled: list[str] | None
    proxies: list[Proxy]


def write_profiles(
    settings: Settings, features: FeatureTables, labels: Labels, folder: Path, work: Path
) -> Profiles:
    segmented = SegmentedFeatures.of(features, published_horizon(settings), labels.file)
    rows, skipped, proxies = _profile_features(settings, segmented), None, []
    if features.client_table:
        client_rows, skipped = profile_client_table(
            settings, features.client_table, labels.file, segmented.groups.sizes
        )
        rows += client_rows
        proxies = find_proxies(settings, features.client_table, labels.file)
    table = pd.DataFrame(rows, columns=list(COLUMNS)).sort_values("segment", kind="stable")
    table["segment_name"] = table["segment"].map(labels.names.shown)
    write_csv(table, folder / "profiles.csv")
    table.to_parquet(work / "profiles.parquet", index=False)
    return Profiles(work / "profiles.parquet", skipped, proxies)


def _profile_features(settings: Settings, features: SegmentedFeatures) -> list[Row]:
    def profile(feature: Feature, parts: list[Floats]) -> list[Row]:
        about = {
            "source": "transactions",
            "feature": column_name(feature.name, features.horizon),
            "description": feature.describe(settings.features.money_scale),
            "unit": feature.unit,
        }
        rows = describe_numbers(parts, feature.unit, settings.report.min_clients)
        numbered = zip(features.groups.sizes, rows, strict=True)
        return [{**row, **about, "segment": number} for number, row in numbered]

    profiled = features.map(profile, features.present, settings.resources)
    return [row for rows in profiled for row in rows]
