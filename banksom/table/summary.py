"""What a clustering found, as the tables and the JSON that are written out."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from banksom import __version__
from banksom.arrays import Indices
from banksom.cluster.profiling import effect_sizes
from banksom.cluster.two_step_statistics import choose_count
from banksom.table.clustering import NOISE, Clustering
from banksom.table.columns import Columns
from banksom.table.options import Options
from banksom.table.space import EXTREME, INCOMPLETE, ORDINARY, Space
from banksom.validity.scores import Separation, davies_bouldin, separation

ROWS_TO_SCORE = 10_000
FITTED_NUMBERS = (
    "agglomerative_coefficient",
    "divisive_coefficient",
    "fuzziness",
    "inertia",
    "partition_coefficient",
)
ROW_NOTES = {
    "outliers": "Extreme rows, labelled but not fitted on (see --no-clean)",
    "incomplete": "Mostly empty rows, labelled but not fitted on (see --no-clean)",
    "noise": "Rows that are noise, and have no segment",
    "empty": "Empty rows, which are in labels.csv without a segment",
    "not_data": "Totals, notes and underlines, which are left out",
}


@dataclass(frozen=True)
class Result:
    name: str
    options: Options
    columns: Columns
    space: Space
    clustering: Clustering

    def scored_rows(self) -> Indices:
        rows = self.space.ordinary
        return np.extract(self.clustering.segments[rows] != NOISE, rows)[:ROWS_TO_SCORE]

    def separation(self) -> Separation | None:
        rows = self.scored_rows()
        segments = self.clustering.segments[rows]
        if len(np.unique(segments)) < 2:
            return None
        return separation(self.space.points(rows), segments, self.space.distance.between)


def labels_table(result: Result) -> pd.DataFrame:
    space, clustering = result.space, result.clustering
    segments = pd.Series(space.in_file_order(clustering.segments), dtype="Int64")
    table = pd.DataFrame(
        {
            "segment": segments.mask(segments == NOISE),
            "status": np.where(segments == NOISE, "noise", space.in_file_order(space.status)),
        }
    )
    if clustering.memberships is not None:
        table["membership"] = pd.Series(space.in_file_order(clustering.memberships)).round(4)
    identifiers = result.columns.identifiers.rename(columns={"row": "row_in_table"})
    table = pd.concat([table.set_axis(identifiers.index), identifiers], axis=1)
    table = table.reindex(range(result.columns.all_rows)).fillna({"status": "empty"})
    table.insert(0, "row", table.index + 1)
    return table


def profiles_table(result: Result) -> pd.DataFrame:
    """Of the ordinary rows, in the table's units and without the filled gaps."""
    space = result.space
    rows = space.ordinary[result.clustering.segments[space.ordinary] != NOISE]
    segments = pd.Index(result.clustering.segments[rows], name="segment")

    def profile(values: "pd.Series[Any]", **about: Any) -> pd.DataFrame:
        grouped = values.astype(float).groupby(segments)
        moments = (grouped.count(), grouped.mean(), grouped.var(ddof=0))
        sizes, means, variances = (np.asarray(moment.fillna(0), np.float64) for moment in moments)
        shifts = np.where(sizes, effect_sizes(sizes, means, variances, ddof=1), np.nan)
        return grouped.agg(["mean", "median"]).assign(overall=values.mean(), shift=shifts, **about)

    numbers = result.columns.numbers.iloc[space.order[rows]]
    parts = [profile(values, column=name, category="") for name, values in numbers.items()]
    parts += [
        profile(values == category, column=name, category=category or "(missing)", median=np.nan)
        for name, values in result.columns.categories.iloc[space.order[rows]].items()
        for category in values.cat.categories
    ]
    order = ["segment", "column", "category", "mean", "median", "overall", "shift"]
    return pd.concat(parts).reset_index().reindex(columns=order)


def summarise(result: Result, separated: Separation | None) -> dict[str, Any]:
    clustering, columns, status = result.clustering, result.columns, result.space.status
    sizes = np.bincount(clustering.segments)
    summary = {
        "table": result.name,
        "method": result.options.method,
        "k": clustering.k,
        "supported": clustering.evidence["supported"],
        "verdict": _verdict(clustering),
        "k_choice": _k_choice(result),
        "sizes": sizes[1:],
        "rows": {
            "read": columns.all_rows,
            "trained_on": len(clustering.trained_on),
            "outliers": (status == EXTREME).sum(),
            "incomplete": (status == INCOMPLETE).sum(),
            "noise": sizes[NOISE],
            "empty": columns.all_rows - len(status),
            "not_data": columns.not_data,
        },
        "columns": list(columns.numbers),
        "categorical": list(columns.categories),
        "dropped_columns": columns.dropped,
        "filled_gaps": {n: count for n, count in columns.numbers.isna().sum().items() if count},
        **_scores(result, separated),
        **_from_estimator(result),
        "evidence": clustering.evidence,
        "options": asdict(result.options),
        "version": __version__,
    }
    summary["notes"] = _notes(result, summary)
    plain: dict[str, Any] = _plain(summary)
    return plain


def _verdict(clustering: Clustering) -> str:
    if not clustering.evidence["supported"]:
        return (
            "The data supports no clusters: the gap statistic cannot tell it from a single cloud. "
            "The segments only divide that cloud."
        )
    suggested = clustering.evidence["gap"]["k"]
    return f"The gap statistic finds structure, and by itself suggests {suggested} segments."


def _k_choice(result: Result) -> str:
    options, evidence = result.options, result.clustering.evidence
    k = len(result.clustering.numbering)
    if options.is_two_step:
        criterion, own = (options.criterion or "bic").upper(), two_step_k(result)
        if options.k:
            return f"K = {k} was given with --k. TwoStep's own rule would choose {own}."
        if k == 1:
            return (
                f"K = 1 was chosen by TwoStep's rule: {criterion} is no better with two segments."
            )
        return (
            f"K = {k} was chosen by TwoStep's rule, from up to {options.largest_k}: {criterion} "
            "sets the most segments, and the ratio of distances picks among them."
        )
    if options.k:
        return f"K = {k} was given with --k. Nothing was voted on; --k auto chooses K by a vote."
    candidates, votes = evidence["candidates"], evidence["votes"]
    tie = " Of numbers with as many, it is the smallest." * (votes.count(max(votes)) > 1)
    return (
        f"K = {k} was chosen by a vote among the numbers from {candidates[0]} to "
        f"{candidates[-1]}: it has {max(votes)} of the {sum(votes)} votes.{tie}"
    )


def two_step_k(result: Result) -> int:
    """What TwoStep's rule chooses, whether or not it was asked."""
    fitted = result.clustering.estimator
    criterion = fitted.aic_ if result.options.criterion == "aic" else fitted.bic_
    return choose_count(criterion, fitted.distance_ratios_)


def _scores(result: Result, separated: Separation | None) -> dict[str, Any]:
    if separated is None:
        return dict.fromkeys(["silhouette", "dunn", "davies_bouldin", "rows_scored"])
    rows = result.scored_rows()
    return {
        "silhouette": separated.silhouette,
        "dunn": separated.dunn,
        "davies_bouldin": davies_bouldin(
            result.space.points(rows), result.clustering.segments[rows]
        ),
        "rows_scored": len(rows),
    }


def _from_estimator(result: Result) -> dict[str, Any]:
    clustering = result.clustering
    fitted = clustering.estimator
    found = {n: getattr(fitted, f"{n}_") for n in FITTED_NUMBERS if hasattr(fitted, f"{n}_")}
    if hasattr(fitted, "medoid_indices_"):
        rows = result.space.order[clustering.trained_on[fitted.medoid_indices_]]
        found["medoid_rows"] = (
            result.columns.numbers.index[rows[clustering.numbering.argsort()]] + 1
        )
    if result.options.is_two_step:
        tests = fitted.importance_.rename(columns={"cluster": "segment", "variable": "column"})
        tests["segment"] = clustering.numbering[tests.segment]
        found |= {
            "bic": fitted.bic_,
            "aic": fitted.aic_,
            "distance_ratios": fitted.distance_ratios_,
        }
        found["importance"] = tests.sort_values("segment", kind="stable").to_dict("records")
    return found


def _notes(result: Result, summary: dict[str, Any]) -> list[str]:
    rows, notes = summary["rows"], []
    for reason in dict.fromkeys(result.columns.dropped.values()):
        names = [name for name, own in result.columns.dropped.items() if own == reason]
        notes.append(f"Left out as {reason}: {', '.join(names)}.")
    if respelled := ", ".join(result.columns.respelled):
        notes.append(f"Categories that differ only in case or spacing were joined in: {respelled}.")
    notes += [f"{kind}: {rows[key]:,}." for key, kind in ROW_NOTES.items() if rows[key]]
    if gaps := sum(summary["filled_gaps"].values()):
        notes.append(f"Missing numbers, each filled from a similar row: {gaps:,}.")
    if rows["trained_on"] < (result.space.status == ORDINARY).sum():
        notes.append(
            f"Fitted on a sample of {rows['trained_on']:,} of the {rows['read']:,} rows "
            "(see --sample). All are labelled."
        )
    if (asked := len(result.clustering.numbering)) > summary["k"]:
        notes.append(f"Only {summary['k']} of the {asked} clusters are the nearest for any row.")
    return notes


def _plain(value: Any) -> Any:
    """As JSON has it: without NumPy's types, and with null for what is not finite."""
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
