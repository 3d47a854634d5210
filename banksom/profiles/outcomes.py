"""outcomes.csv: what has become of the clients of each segment of 3, 6 and 12 months ago.

A cohort is everyone who had the segment then. Those who have since left count with no inflows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.arrays import Floats
from banksom.catalogue import column_name
from banksom.features.clients import Clients
from banksom.features.partials import Partials
from banksom.features.store import FeatureTables
from banksom.io.database import connect
from banksom.io.spreadsheet import write_csv
from banksom.modelling.model import Segments
from banksom.months import Month
from banksom.profiles import estimates
from banksom.profiles.client_values import client_values
from banksom.profiles.statistics import FEWEST_CONTRIBUTORS, TOO_ALIKE, TOO_SMALL, Row
from banksom.records import StageResult
from banksom.settings import Settings
from banksom.tracking.history import LABELS_FILE, History
from banksom.workspace.results import Published

MONTHS_AGO = (3, 6, 12)
AMOUNTS = {"inflows": "Val_Ct_Tran", "balance": "Avg_Dep_Bal"}
MOST_VALUES = 6
YES, NO = {"1", "true", "t", "yes", "y"}, {"0", "false", "f", "no", "n"}
COLUMNS = (
    *("months_ago", "month", "segment", "source", "outcome", "category", "unit", "window"),
    *("clients", "value", "low", "high", "bank", "lift", "p_value", "differs", "withheld"),
)


@dataclass(frozen=True)
class Outcomes(StageResult):
    file: Path | None = None
    """The rows of outcomes.csv in Parquet, if it has any, without its guarding apostrophes."""

    def read(self) -> pd.DataFrame:
        return pd.read_parquet(self.file) if self.file else pd.DataFrame(columns=list(COLUMNS))


class Measure(NamedTuple):
    about: Row
    values: Floats
    """For each client of the cohort. NaN where it is not known."""
    before: Floats | None = None


def write_outcomes(
    settings: Settings,
    history: History,
    partials: Partials,
    clients: Clients,
    features: FeatureTables,
    folder: Path,
    work: Path,
) -> Outcomes:
    rows = []
    for then in reversed(history.earlier):
        if (months_ago := history.month.index - then.month.index) not in MONTHS_AGO:
            continue
        labels = pq.read_table(then.verified(LABELS_FILE), columns=["client_id", "segment"])
        cohort = labels.drop_null().sort_by("client_id")  # so that the sums have one order
        ids, segments = cohort["client_id"], cohort["segment"].to_numpy()
        measures = [
            *_from_transactions(settings, then, history.month, partials, clients, ids, work)
        ]
        if features.client_table:
            for name in settings.report.outcomes:
                values = client_values(features.client_table, name, ids)
                measures += column_measures(
                    name, *values, history.month, settings.report.min_clients
                )
        about = {"months_ago": months_ago, "month": str(then.month)}
        for measure in measures:
            rows += [about | row for row in _rows(measure, segments, settings.report.min_clients)]
    table = pd.DataFrame(rows, columns=list(COLUMNS)).astype(
        {"segment": "Int16", "window": "Int16"}
    )
    is_clear = table["p_value"] * table["p_value"].count() < estimates.FALSE_ALARM
    table["differs"] = np.where(table["value"] > table["bank"], "higher", "lower")
    table["differs"] = table["differs"].where(is_clear)
    write_csv(table, folder / "outcomes.csv")
    if table.empty:
        return Outcomes()
    table.to_parquet(work / "outcomes.parquet", index=False)
    return Outcomes(work / "outcomes.parquet")


def _from_transactions(
    settings: Settings,
    then: Published,
    month: Month,
    partials: Partials,
    clients: Clients,
    ids: pa.ChunkedArray,
    work: Path,
) -> Iterator[Measure]:
    """Amounts are compared with the features that were published then, on their shortest window."""
    window = min(then.manifest.settings["features"]["horizons"])
    with connect(settings.resources, work) as db:
        db.define("features/macros")
        parts = []
        for bucket in range(partials.buckets):
            db.view("partials", partials.files(month.window(window), bucket))
            parts.append(db.arrow("outcomes/now", as_of=month.index))
    now = _of(pa.concat_tables(parts), ids)
    statuses = _of(pq.read_table(clients.statuses), ids)["status"]
    shares = {
        "left": pc.invert(now["is_active"].fill_null(False)),
        "not_segmented": pc.not_equal(statuses.fill_null(""), "eligible"),
    }
    for name, flags in shares.items():
        about = {"source": "transactions", "outcome": name, "unit": "share"}
        yield Measure(about, flags.to_numpy().astype(float))

    name = f"features_l{window}m.parquet"
    if name not in then.manifest.files or window > settings.longest_window:
        return
    file, catalogue = then.verified(name), settings.features.catalogue
    for name, feature in AMOUNTS.items():
        column = column_name(feature, window)
        if column in pq.read_schema(file).names and not catalogue.excluding(feature):
            before = _of(pq.read_table(file, columns=["client_id", column]), ids)[column]
            about = {"source": "transactions", "outcome": name, "unit": "change", "window": window}
            yield Measure(about, now[name].fill_null(0).to_numpy(), before.to_numpy())


def _of(table: pa.Table, ids: pa.ChunkedArray) -> pa.Table:
    """A row for each of these clients, empty if the table lacks them."""
    return table.take(pc.index_in(ids, value_set=table["client_id"].cast(ids.type)))


def column_measures(
    name: str, values: pd.Series, is_listed: pd.Series, month: Month, min_clients: int
) -> Iterator[Measure]:
    """A flag or a date gives a share, a number a mean, and other text a share for each value."""

    def measure(unit: str, found: pd.Series, is_known: pd.Series, **more: str) -> Measure:
        about = {"source": "client_table", "outcome": name, "unit": unit, **more}
        return Measure(about, np.where(is_known, found.astype(float), np.nan))

    is_given, is_number = values.notna(), pd.api.types.is_numeric_dtype(values)
    words = {x: f"{x:g}" if is_number else x.casefold() for x in values.dropna().unique()}
    if {*words.values()} <= YES | NO:
        is_yes = values.isin([value for value in words if words[value] in YES])
        # A column that only ever says yes leaves the other clients empty.
        yield measure("share", is_yes, is_given if NO & {*words.values()} else is_listed)
    elif is_number:
        yield measure("mean", values, is_given)
    elif values[is_given].str.match(r"\d{4}-\d\d(-\d\d|$)").all():
        yield measure("share", is_given & (values.str[:7] <= str(month)), is_listed)
    else:
        counts = values.value_counts().sort_index().nlargest(MOST_VALUES)
        for value in (common := counts[counts >= min_clients].index):
            yield measure("share", values == value, is_listed, category=value)
        if common.empty:
            yield measure("share", is_given, is_listed, category="(any value)")


def _rows(measure: Measure, segments: Segments, min_clients: int) -> Iterator[Row]:
    """The bank's, and then each segment's."""
    numbers, is_known = np.unique(segments).tolist(), ~np.isnan(measure.values)
    values, segments = measure.values[is_known], segments[is_known]
    before = np.ones(len(values)) if measure.before is None else measure.before[is_known]
    unit, bank = measure.about["unit"], None
    for number in (None, *numbers):
        inside = np.full(len(values), True) if number is None else segments == number
        own = values[inside]
        row = measure.about | {"segment": number, "clients": len(own)}
        if len(own) < min_clients or np.count_nonzero(before[inside]) < min_clients:
            yield row | {"withheld": TOO_SMALL}
            continue
        if unit == "mean" and 0 < np.count_nonzero(own != np.median(own)) < FEWEST_CONTRIBUTORS:
            yield row | {"withheld": TOO_ALIKE}
            continue
        if unit == "share":
            found = estimates.share(int(own.sum()), len(own), int(values.sum()), len(values))
        else:
            found = estimates.ratio(values, before, inside)
        figures = {"value": found.value, "low": found.low, "high": found.high}
        if number is None:
            bank = found.value
        elif bank is not None:
            figures["bank"] = bank
            row |= {"lift": found.value / bank if bank > 0 else None, "p_value": found.p_value}
        if unit == "change":
            figures = {key: max(figure, 0) - 1 for key, figure in figures.items()}
        yield row | figures
