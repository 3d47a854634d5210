"""outcomes.csv: what has become of the clients of each segment of 3, 6 and 12 months ago.

A cohort is everyone who had the segment then. Those who have since left count with no inflows.
"""

import logging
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
from banksom.profiles.statistics import FEWEST_CONTRIBUTORS, TOO_ALIKE, TOO_SMALL, Row, significant
from banksom.records import StageResult
from banksom.settings import Settings
from banksom.tracking.history import History
from banksom.workspace.results import LABELS_FILE, Published

MONTHS_AGO = (3, 6, 12)
AMOUNTS = {"inflows": "Val_Ct_Tran", "balance": "Avg_Dep_Bal"}
MOST_VALUES = 6
YES, NO = {"1", "true", "t", "yes", "y"}, {"0", "false", "f", "no", "n"}
COLUMNS = (
    *("months_ago", "month", "segment", "source", "outcome", "category", "unit", "window"),
    *("clients", "value", "low", "high", "bank", "lift", "p_value", "differs", "withheld"),
)

log = logging.getLogger(__name__)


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
        if not (file := _usable(then, LABELS_FILE)):
            continue
        labels = pq.read_table(file, columns=["client_id", "segment"])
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

    file, catalogue = _usable(then, f"features_l{window}m.parquet"), settings.features.catalogue
    if not file or window > settings.longest_window:
        return
    for name, feature in AMOUNTS.items():
        column = column_name(feature, window)
        if column in pq.read_schema(file).names and not catalogue.excluding(feature):
            before = _of(pq.read_table(file, columns=["client_id", column]), ids)[column]
            about = {"source": "transactions", "outcome": name, "unit": "change", "window": window}
            yield Measure(about, now[name].fill_null(0).to_numpy(), before.to_numpy())


def _usable(then: Published, name: str) -> Path | None:
    """A file that an old month has lost must not hold up this month's labels."""
    if then.is_whole(name):
        return then.folder / name
    log.warning("%s of %s is missing or altered, so the outcomes do without it.", name, then.month)
    return None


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
    groups = {None: np.full(len(values), True)} | {n: segments == n for n in numbers}
    unit = measure.about["unit"]
    withheld = {
        n: _why_withheld(unit, values[x], before[x], min_clients) for n, x in groups.items()
    }
    # With an exact figure for the bank, subtraction would recover a withheld one.
    is_coarse = any(withheld[number] and groups[number].any() for number in numbers)
    # A change is estimated as a multiple, and shown as a difference from 1.
    origin, lowest = (1, 0.0) if unit == "change" else (0, -np.inf)
    bank = np.nan
    for number, inside in groups.items():
        row = measure.about | {"segment": number, "clients": int(inside.sum())}
        if withheld[number]:
            yield row | {"withheld": withheld[number]}
            continue
        if unit == "share":
            own = values[inside]
            found = estimates.share(int(own.sum()), len(own), int(values.sum()), len(values))
        else:
            found = estimates.ratio(values, before, inside)
        figures = {
            key: max(getattr(found, key), lowest) - origin for key in ("value", "low", "high")
        }
        if number is None:
            figures = {key: significant(x, 2) if is_coarse else x for key, x in figures.items()}
            bank = figures["value"]
        elif not withheld[None]:
            lift = found.value / (bank + origin) if bank + origin > 0 else np.nan
            p_value = significant(found.p_value, 1) if is_coarse else found.p_value
            figures |= {"bank": bank, "lift": lift, "p_value": p_value}
        yield row | figures


def _why_withheld(unit: str, values: Floats, before: Floats, min_clients: int) -> str | None:
    if np.count_nonzero(before) < min_clients:
        return TOO_SMALL
    is_alike = 0 < np.count_nonzero(values != np.median(values)) < FEWEST_CONTRIBUTORS
    return TOO_ALIKE if unit == "mean" and is_alike else None
