"""profiles.csv: every feature and client column by segment, exact over all segmented clients."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from banksom.features.store import FeatureTables
from banksom.io.spreadsheet import write_csv
from banksom.profiles.client_table import profile_client_table
from banksom.profiles.features import COLUMNS
from banksom.profiles.proxies import find_proxies
from banksom.records import Proxy, StageResult
from banksom.settings import Settings
from banksom.tracking.labels import Labels


@dataclass(frozen=True)
class Profiles(StageResult):
    file: Path
    """The rows of profiles.csv in Parquet, without the apostrophes that guard a spreadsheet."""
    client_columns_not_profiled: list[str] | None
    proxies: list[Proxy]


def write_profiles(
    settings: Settings, features: FeatureTables, labels: Labels, folder: Path, work: Path
) -> Profiles:
    rows: list[Any] = pd.read_parquet(labels.feature_profiles).to_dict("records")
    skipped, proxies = None, []
    if features.client_table:
        sizes = {row["segment"]: row["clients"] for row in rows}
        client_rows, skipped = profile_client_table(
            settings, features.client_table, labels.file, sizes
        )
        rows += client_rows
        proxies = find_proxies(settings, features.client_table, labels.file)
    table = pd.DataFrame(rows, columns=list(COLUMNS)).sort_values("segment", kind="stable")
    table["segment_name"] = table["segment"].map(labels.names.shown)
    write_csv(table, folder / "profiles.csv")
    table.to_parquet(work / "profiles.parquet", index=False)
    return Profiles(work / "profiles.parquet", skipped, proxies)
