"""Movement: who went where since last month, and the segments' sizes over the months."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator, PercentFormatter

from banksom.months import Month
from banksom.report.canvas import BARE, WIDE, badge, canvas, png
from banksom.report.facts import Facts, Segment, View, month_name
from banksom.report.palette import ALARM, MUTED, NEUTRAL, WHITE, ink_on
from banksom.report.privacy import Moves, Privacy
from banksom.workspace.manifest import Manifest

MONTHS_SHOWN = 24
OUTSIDE = 0
"""Stands for the segment that entrants come from and leavers go to."""


def read_moves(facts: Facts) -> Moves | None:
    if not facts.history.previous:
        return None
    table = pd.read_csv(facts.folder / "migration.csv").fillna(OUTSIDE)
    flows = {
        (int(then), int(now)): int(clients)
        for then, now, clients in table[["previous_segment", "segment", "clients"]].to_numpy()
    }
    return Moves(flows, Privacy(facts.min_clients))


def movement(facts: Facts, moves: Moves) -> View:
    earlier = facts.history.earlier[1 - MONTHS_SHOWN :]
    history = {each.month: facts.earlier_segments(each.manifest) for each in earlier}
    previous, month = max(history), Month.parse(facts.manifest.month)
    before, titles = history[previous], (month_name(previous), month_name(month))
    history[month] = facts.segments
    events = [*map(_event, [*(each.manifest for each in earlier), facts.manifest])]
    return {
        "previous": titles[0],
        "before": before,
        "sizes_before": moves.privacy.sizes(before),
        "legends": _legends(history),
        "moves": moves,
        "flow_picture": _draw_flows(moves, before, facts.segments, titles),
        "sizes_picture": _draw_sizes(history, events, moves.privacy),
        "has_events": any(events),
    }


def _event(manifest: Manifest) -> str:
    """A month's mark in the picture of the sizes."""
    model, has_drifted = manifest.model, bool(manifest.drift and manifest.drift.drifted)
    is_new = bool(manifest.migration and (model.refitted or model.adopted))
    return "D" * has_drifted + "N" * is_new


def _legends(history: dict[Month, list[Segment]]) -> list[View]:
    """This month's segments and, back in time, each earlier set that differs from the next."""
    legends: list[View] = []
    for month, segments in reversed(history.items()):
        looks = [(each.number, each.name, each.colour) for each in segments]
        if not legends or legends[-1]["looks"] != looks:
            legends.append({"looks": looks, "segments": segments, "last": month_name(month)})
        legends[-1]["first"] = month_name(month)
    return legends


def _draw_flows(
    moves: Moves, before: Sequence[Segment], after: Sequence[Segment], titles: tuple[str, str]
) -> bytes:
    """Ribbons from last month's segments to this month's, as wide as their clients."""
    flows = {pair: moves.between(*pair).value for pair in moves.flows}
    colours = [{s.number: s.colour for s in side} | {OUTSIDE: NEUTRAL} for side in (before, after)]
    sizes = [
        {number: size.clients for number, size in moves.privacy.sizes(segments).items()}
        | {OUTSIDE: moves.count(sum(n for pair, n in moves.flows.items() if not pair[side]))}
        for side, segments in enumerate((before, after))
    ]
    nodes = max(map(len, colours))
    gap = 0.05 * max(1, *(sum(size.value for size in side.values()) for side in sizes))
    with canvas(max(3.0, 0.34 * nodes), WIDE, BARE) as axes:
        tops: list[dict[int, float]] = [{}, {}]
        bottom = 0.0
        for side, (sign, outside) in enumerate([(-1, "Entered"), (1, "Left")]):
            top, align = 0.0, "left" if side else "right"
            for number, colour in colours[side].items():
                ribbons = sum(clients for pair, clients in flows.items() if pair[side] == number)
                size, text = max(ribbons, sizes[side][number].value), sizes[side][number].text
                tops[side][number], middle = top, top + size / 2
                axes.bar(side + sign * 0.02, size, 0.04, top, color=colour)
                label, x = f"{outside} {text}", side + sign * 0.07
                if number != OUTSIDE:
                    badge(axes, side + sign * 0.12, middle, number, colour)
                    label, x = text, side + sign * 0.2
                axes.text(x, middle, label, ha=align, va="center_baseline", size=8.5)
                top += size + gap * (1 + 0.07 * nodes)
            axes.text(side, -gap * (0.7 + 0.05 * nodes), titles[side], ha="center", color=MUTED)
            bottom = max(bottom, top)
        axes.add_collection(_ribbons(flows, tops, colours[0]))
        axes.set(xlim=(-0.68, 1.62), ylim=(bottom - gap / 2, -gap * (2 + 0.1 * nodes)))
        return png(axes)


def _ribbons(
    flows: dict[tuple[int, int], float], tops: list[dict[int, float]], colours: dict[int, str]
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


def _draw_sizes(history: dict[Month, list[Segment]], events: list[str], privacy: Privacy) -> bytes:
    """A stacked bar for each published month, with its segments' numbers where they fit."""
    months = list(history)
    step = -(-len(months) // 6)
    with canvas(3.0, WIDE, (0.5, 0.45, 0.1, 0.35)) as axes:
        boxes: list[Any] = []
        for x, segments in enumerate(history.values()):
            top, sizes = 1.0, privacy.sizes(segments)
            whole = sum(size.share.value for size in sizes.values()) or 1
            for s in segments:
                share = sizes[s.number].share
                left, right, low = x - 0.42, x + 0.42, top - share.value / whole
                boxes.append([(left, low), (right, low), (right, top), (left, top)])
                if share.value > 0.05 and (len(months) <= 4 or x in (0, len(months) - 1)):
                    label = f"{s.number}: {share.text}" if len(months) <= 4 else str(s.number)
                    look: dict[str, Any] = {"ha": "center", "va": "center_baseline", "size": 8}
                    axes.text(x, (top + low) / 2, label, color=ink_on(s.colour), **look)
                top = low
            if marks := "\n".join(events[x]):
                axes.text(x, 1.01, marks, ha="center", va="bottom", color=ALARM, weight="bold")
        faces = [s.colour for segments in history.values() for s in segments]
        axes.add_collection(PolyCollection(boxes, facecolors=faces, edgecolors=WHITE, lw=0.6))
        ticks = range(len(months) - 1, -1, -step)
        axes.set_xticks(ticks, [months[i].first_day.strftime("%b\n%Y") for i in ticks])
        axes.set(xlim=(-0.6, len(months) - 0.4), ylim=(0, 1))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[2.5]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        return png(axes)
