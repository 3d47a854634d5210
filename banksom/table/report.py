"""The page that shows a clustered table: profiles, the method's own plots, and the evidence."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from banksom.cluster.methods import METHODS
from banksom.cluster.nearest import nearest
from banksom.report import charts
from banksom.report.canvas import BARE, WIDE, badge, canvas, png
from banksom.report.hexmap import HexMap, island_badges
from banksom.report.k_plots import k_plots
from banksom.report.page import write_page
from banksom.report.palette import Colours, colours_for
from banksom.table.summary import Result, two_step_k
from banksom.validity.scores import Separation

PROFILE_LINES = 60
LEADING_COLUMNS = 6
NOTABLE_SHIFT = 0.25
"""In standard deviations of all rows."""

Figure = tuple[str, str, bytes]


def write_report(
    path: Path,
    result: Result,
    summary: dict[str, Any],
    profiles: pd.DataFrame,
    separated: Separation | None,
) -> None:
    colours = colours_for(range(1, len(result.clustering.numbering) + 1))
    lines = _profile_lines(profiles)
    write_page(
        path,
        "cluster.html",
        "banksom.table",
        summary=summary,
        segments=list(enumerate(summary["sizes"], 1)),
        colours=colours,
        lines=lines[:PROFILE_LINES],
        lines_left_out=len(lines[PROFILE_LINES:]),
        figures=[*_row_figures(result, separated, colours), *_method_figures(result, colours)],
        k_figures=list(_k_figures(result, summary)),
        leading=_leading_columns(profiles),
        notable=NOTABLE_SHIFT,
    )


def _profile_lines(profiles: pd.DataFrame) -> list[dict[str, Any]]:
    """The columns and categories in which the segments differ most come first."""
    lines = [
        {
            "column": own["column"].iloc[0],
            "category": own["category"].iloc[0],
            "overall": own["overall"].iloc[0],
            "cells": own.set_index("segment")[["mean", "shift"]].dropna().to_dict("index"),
            "spread": own["shift"].abs().fillna(0).mean(),
        }
        for _, own in profiles.groupby(["column", "category"], sort=False)
    ]
    return sorted(lines, key=lambda line: -line["spread"])


def _row_figures(
    result: Result, separated: Separation | None, colours: Colours
) -> Iterator[Figure]:
    rows = result.scored_rows()
    segments = result.clustering.segments[rows]
    if separated is not None:
        yield (
            "The segments in two dimensions",
            "Grey shows where the rows lie. A ring holds two thirds of a segment.",
            charts.density(result.space.points(rows), segments, colours),
        )
        yield (
            "Silhouettes",
            "Near 1, a row is deep inside its segment. Below 0, it is nearer to another.",
            charts.silhouettes(separated.widths, segments, colours),
        )


def _method_figures(result: Result, colours: Colours) -> Iterator[Figure]:
    method, clustering = METHODS[result.options.method], result.clustering
    fitted, numbering = clustering.estimator, clustering.numbering
    if (method.nested or method.two_level) and len(fitted.linkage_):
        leaves = fitted.unit_labels_ if method.two_level else fitted.labels_
        caption = f"The top of the tree of {'map units' if method.two_level else 'rows'}."
        yield "Dendrogram", caption, charts.dendrogram(fitted.linkage_, numbering[leaves], colours)
    if method.two_level:
        som = fitted.som_
        used = som.codebook_[fitted.units_]
        units = numbering[fitted.unit_labels_[nearest(som.codebook_, used)[0]]]
        if hasattr(som, "grid_"):
            drawn = HexMap(som.grid_, units, colours)
            yield "U-matrix", "Dark where neighbours differ most.", drawn.u_matrix(som.codebook_)
            yield "Rows on the map", "A unit fills up with its rows.", drawn.hits(som.hits_)
        else:
            title = "The grown map" if hasattr(som, "positions_") else "The grown maps"
            yield title, "A square for each unit.", _grown_map(_squares(som), units, colours)
    if clustering.memberships is not None:
        caption = "How firmly the rows belong to their segments."
        yield "Memberships", caption, _memberships(result, colours)


def _squares(som: Any) -> Any:
    """Each unit's centre and side. A hierarchy's finer maps lie inside the units they refine."""
    if hasattr(som, "positions_"):
        return np.column_stack([som.positions_, np.ones(len(som.positions_))])
    squares = []
    for path in som.paths_:
        centre, side = np.zeros(2), 1.0
        for level, unit in enumerate(path):
            positions = som.maps_[path[:level]].positions
            side *= 0.9 / (np.ptp(positions, axis=0).max() + 1)
            centre += side * (positions[unit] - (positions.min(axis=0) + positions.max(axis=0)) / 2)
        squares.append([*centre, side])
    return np.array(squares)


def _grown_map(squares: Any, segments: Any, colours: Colours) -> bytes:
    x, y, side = squares.T
    with canvas(2.9, WIDE, BARE) as axes:
        shades = [colours[number] for number in segments]
        axes.bar(x, 0.9 * side, 0.9 * side, y - 0.45 * side, color=shades)
        centres, reach = squares[:, :2], 1.3 * side.max()
        touching = KDTree(centres).query_pairs(reach, output_type="ndarray")
        for unit, is_largest in island_badges(centres, segments, touching, 2 * reach):
            number = int(segments[unit])
            badge(axes, x[unit], y[unit], number, colours[number], size=8 if is_largest else 6)
        axes.set_aspect("equal", "datalim")
        axes.use_sticky_edges = False
        return png(axes)


def _memberships(result: Result, colours: Colours) -> bytes:
    memberships, segments = result.clustering.memberships, result.clustering.segments
    assert memberships is not None
    groups = [memberships[segments == number] for number in colours]
    with canvas(2.9, WIDE, (0.7, 0.45, 0.1, 0.1)) as axes:
        axes.hist(groups, 20, range=(0, 1), stacked=True, color=list(colours.values()))
        axes.legend([*map(str, colours)], title="Segment", ncols=-(-len(colours) // 8), loc=2)
        axes.set(xlabel="Membership of the row's own segment", ylabel="Rows")
        return png(axes)


def _k_figures(result: Result, summary: dict[str, Any]) -> Iterator[Figure]:
    k, evidence = len(result.clustering.numbering), summary["evidence"]
    if "votes" in evidence:
        yield from k_plots(evidence, k)
        return
    if "bic" in summary:
        criterion = summary["options"]["criterion"] or "bic"
        ks = list(range(1, len(summary[criterion]) + 1))
        caption = "TwoStep's rule allows no more segments than where this stops falling fast."
        yield criterion.upper(), caption, charts.curve_by_k(ks, summary[criterion], k)
        caption = "Up to there, the rule picks the highest or, of two near equals, the later."
        picture = charts.curve_by_k(ks, summary["distance_ratios"], k, two_step_k(result))
        yield "Ratio of distances", caption, picture
    gap = evidence["gap"]
    picture = charts.curve_by_k(gap["ks"], gap["values"], k, gap["k"], gap["standard_errors"])
    yield "Gap statistic", "It tells whether there are clusters, and does not set K.", picture


def _leading_columns(profiles: pd.DataFrame) -> dict[Any, list[Any]]:
    """For each segment, the columns that set it apart most, each by one line of the profiles."""
    lines = profiles[profiles["shift"].abs() > NOTABLE_SHIFT]
    # What a segment is says more than what it is not, so a commoner category goes first.
    gap = (lines["mean"] - lines["overall"]).where(lines["category"] != "", 0)
    telling = lines.assign(gap=gap.where(gap > 0, -gap / 2)).sort_values("gap", kind="stable")
    best = telling.drop_duplicates(["segment", "column"], keep="last")
    ranked = best.sort_values("shift", key=lambda shift: -shift.abs(), kind="stable")
    return {
        segment: list(own.head(LEADING_COLUMNS).itertuples())
        for segment, own in ranked.groupby("segment")
    }
