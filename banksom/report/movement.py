"""Movement: who went where since last month, the segments' sizes over the months, and drift."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator, PercentFormatter

from banksom.months import Month
from banksom.report.canvas import BARE, WIDE, badge, canvas, png
from banksom.report.facts import Facts, Segment, View, month_name
from banksom.report.formats import count
from banksom.report.palette import MUTED, NEUTRAL, WHITE, ink_on

MONTHS_SHOWN = 24
DRIFTING_FEATURES_SHOWN = 5
OUTSIDE = 0
"""Stands for the segment that entrants come from and leavers go to."""


def movement(facts: Facts) -> View:
    history = {
        each.month: facts.earlier_segments(each.manifest)
        for each in facts.history.earlier[1 - MONTHS_SHOWN :]
    }
    if not history:
        return {"previous": None, "drift": _drift(facts)}
    previous, month = max(history), Month.parse(facts.manifest.month)
    before = history[previous]
    moves = pd.read_csv(facts.folder / "migration.csv").fillna(OUTSIDE)
    flows = {
        (int(then), int(now)): int(clients)
        for then, now, clients in moves[["previous_segment", "segment", "clients"]].to_numpy()
    }
    titles = month_name(previous), month_name(month)
    return {
        "previous": titles[0],
        "before": before,
        "flows": flows,
        "flow_picture": _draw_flows(flows, before, facts.segments, titles),
        "sizes_picture": _draw_sizes(history | {month: facts.segments}),
        "drift": _drift(facts),
    }


def _drift(facts: Facts) -> View | None:
    drift = facts.manifest.drift
    if not drift:
        return None
    features = list(drift.features.items())[:DRIFTING_FEATURES_SHOWN]
    return {
        **vars(drift),
        "features": [(facts.describe(name), index) for name, index in features],
        "scale": 1.1 * max([drift.feature_limit, *drift.features.values()]),
    }


def _draw_flows(
    flows: dict[tuple[int, int], int],
    before: Sequence[Segment],
    after: Sequence[Segment],
    titles: tuple[str, str],
) -> bytes:
    """Ribbons from last month's segments to this month's, as wide as their clients."""
    total = sum(flows.values())
    colours = [{s.number: s.colour for s in side} | {OUTSIDE: NEUTRAL} for side in (before, after)]
    nodes = max(map(len, colours))
    gap = total * 0.05
    with canvas(max(3.0, 0.34 * nodes), WIDE, BARE) as axes:
        tops: list[dict[int, float]] = [{}, {}]
        bottom = 0.0
        for side, (sign, outside) in enumerate([(-1, "Entered"), (1, "Left")]):
            top, align = 0.0, "left" if side else "right"
            for number, colour in colours[side].items():
                size = sum(clients for pair, clients in flows.items() if pair[side] == number)
                tops[side][number], middle = top, top + size / 2
                axes.bar(side + sign * 0.02, size, 0.04, top, color=colour)
                label, x = f"{outside} {count(size)}", side + sign * 0.07
                if number != OUTSIDE:
                    badge(axes, side + sign * 0.12, middle, number, colour)
                    label, x = count(size), side + sign * 0.2
                axes.text(x, middle, label, ha=align, va="center_baseline", size=8.5)
                top += size + gap * (1 + 0.07 * nodes)
            axes.text(side, -gap * (0.7 + 0.05 * nodes), titles[side], ha="center", color=MUTED)
            bottom = max(bottom, top)
        axes.add_collection(_ribbons(flows, tops, colours[0]))
        axes.set(xlim=(-0.62, 1.62), ylim=(bottom - gap / 2, -gap * (2 + 0.1 * nodes)))
        return png(axes)


def _ribbons(
    flows: dict[tuple[int, int], int], tops: list[dict[int, float]], colours: dict[int, str]
) -> PolyCollection:
    x = np.linspace(0, 1, 30)
    ease = x * x * (3 - 2 * x)
    shapes, faces = [], []
    for then in tops[0]:
        for now in tops[1]:
            if clients := flows.get((then, now)):
                upper = tops[0][then] + (tops[1][now] - tops[0][then]) * ease
                edge = np.column_stack([x, upper])
                shapes.append(np.vstack([edge, (edge + np.array([0, clients]))[::-1]]))
                faces.append(colours[then])
                tops[0][then] += clients
                tops[1][now] += clients
    return PolyCollection(shapes, facecolors=faces, alpha=0.45, lw=0)


def _draw_sizes(history: dict[Month, list[Segment]]) -> bytes:
    """A stacked bar for each published month, with its segments' numbers where they fit."""
    months = list(history)
    step = -(-len(months) // 6)
    with canvas(3.0, WIDE, (0.5, 0.45, 0.1, 0.1)) as axes:
        boxes: list[Any] = []
        for x, segments in enumerate(history.values()):
            top = 1.0
            for s in segments:
                left, right, low = x - 0.42, x + 0.42, top - s.share
                boxes.append([(left, low), (right, low), (right, top), (left, top)])
                if s.share > 0.05 and (len(months) <= 4 or x in (0, len(months) - 1)):
                    label = f"{s.number}: {s.share:.1%}" if len(months) <= 4 else str(s.number)
                    look: dict[str, Any] = {"ha": "center", "va": "center_baseline", "size": 8}
                    axes.text(x, top - s.share / 2, label, color=ink_on(s.colour), **look)
                top = low
        faces = [s.colour for segments in history.values() for s in segments]
        axes.add_collection(PolyCollection(boxes, facecolors=faces, edgecolors=WHITE, lw=0.6))
        ticks = range(len(months) - 1, -1, -step)
        axes.set_xticks(ticks, [months[i].first_day.strftime("%b\n%Y") for i in ticks])
        axes.set(xlim=(-0.6, len(months) - 0.4), ylim=(0, 1))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[2.5]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        return png(axes)
