"""Pictures of a clustering. Rows appear only in bins of at least `min_rows`, never one by one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.ndimage import gaussian_filter

from banksom.arrays import Floats
from banksom.cluster.pca import pca
from banksom.report.canvas import WIDE, badge, canvas, png
from banksom.report.formats import compact
from banksom.report.hexmap import Integers
from banksom.report.palette import INK, MUTED, NEUTRAL, WHITE, Colours

BRANCHES_SHOWN = 40
DENSITY_RAMP = LinearSegmentedColormap.from_list("density", ["#eef0f3", "#8993a1"])


def dendrogram(linkage: Floats, segments: Integers, colours: Colours) -> bytes:
    """The top of the tree. A branch takes the colour of the segment that holds most of it."""
    leaves = len(segments)
    members = np.zeros((2 * leaves - 1, segments.max() + 1))
    members[np.arange(leaves), segments] = 1
    for step, pair in enumerate(linkage[:, :2].astype(int)):
        members[leaves + step] = members[pair].sum(axis=0)
    main = members.argmax(axis=1)
    is_pure = members.max(axis=1) >= 0.75 * members.sum(axis=1)
    tree = hierarchy.dendrogram(
        linkage,
        BRANCHES_SHOWN,
        "lastp",
        no_plot=True,
        link_color_func=lambda node: colours[main[node]] if is_pure[node] else MUTED,
    )
    with canvas(2.9, WIDE, (0.55, 0.1, 0.1, 0.1)) as axes:
        links: Any = np.stack([tree["icoord"], tree["dcoord"]], axis=2)
        axes.add_collection(LineCollection(links, colors=tree["color_list"], lw=1.3))
        top, tips = float(links[..., 1].max()) or 1.0, main[tree["leaves"]]
        xs = 5 + 10 * np.arange(len(tips))
        axes.scatter(xs, 0 * xs, 22, [colours[tip] for tip in tips], marker="s", zorder=3)
        for number in np.unique(tips):
            own = xs[tips == number]
            own = max(np.split(own, np.flatnonzero(np.diff(own) > 10) + 1), key=len)
            badge(axes, own.mean(), -0.075 * top, int(number), colours[number])
        axes.set(xlim=(-5, xs[-1] + 10), ylim=(-0.14 * top, 1.03 * top), xticks=[])
        axes.set_ylabel("Distance at which groups merge")
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.spines["bottom"].set_visible(False)
        return png(axes)


def density(
    points: NDArray[np.floating[Any]], segments: Integers, colours: Colours, min_rows: int = 1
) -> bytes:
    """All rows in grey bins on two principal components, and a ring round each segment's core."""
    centred = points - points.mean(axis=0, dtype=np.float64)
    centred = np.pad(centred, [(0, 0), (0, max(0, 2 - centred.shape[1]))])
    variances, directions = pca(centred.T @ centred)
    scores, shares = centred @ directions[:, :2], variances / (variances.sum() or 1)
    low, high = np.quantile(scores, [0.005, 0.995], axis=0)
    margin = 0.08 * (high - low) + 1e-3
    extent = np.column_stack([low - margin, high + margin])
    bins = int(np.clip(np.sqrt(len(scores) / max(min_rows, 3) / 1.2), 4, 30))
    with canvas(2.9, WIDE, (0.3, 0.3, 0.1, 0.1)) as axes:
        look: dict[str, Any] = {"cmap": DENSITY_RAMP, "edgecolors": WHITE, "linewidths": 0.4}
        grid = (round(1.3 * bins), round(0.5 * bins))
        axes.hexbin(*scores.T, gridsize=grid, extent=tuple(extent.ravel()), mincnt=min_rows, **look)
        centres = {}
        for number, colour in colours.items():
            own = scores[segments == number]
            if len(own) >= max(min_rows, 2):
                smooth, level = _core(own, extent)
                if smooth.max() > level:
                    axes.contour(smooth.T, [level], extent=extent.ravel(), colors=[colour])
                centres[number] = np.clip(own.mean(axis=0), low, high)
        for number, (x, y) in _kept_apart(centres, np.ptp(extent, axis=1) * [0.05, 0.08]).items():
            badge(axes, x, y, number, colours[number])
        axes.set(xlim=extent[0], ylim=extent[1], xticks=[], yticks=[])
        axes.set_xlabel(f"First component ({shares[0]:.0%} of the variance)")
        axes.set_ylabel(f"Second component ({shares[1]:.0%})")
        return png(axes)


def _kept_apart(positions: dict[int, Floats], size: Floats) -> dict[int, Floats]:
    """Move a label sideways until it covers no earlier one."""
    moved: dict[int, Floats] = {}
    for number, position in positions.items():
        while any((np.abs(position - other) < size).all() for other in moved.values()):
            position = position + size * [0.25, 0]
        moved[number] = position
    return moved


def _core(scores: Floats, extent: Floats) -> tuple[Floats, float]:
    """A smoothed histogram, and the level above which lie two thirds of its rows."""
    counts = np.histogram2d(scores[:, 0], scores[:, 1], 80, extent)[0]
    bandwidth = scores.std(axis=0) * len(scores) ** (-1 / 6) * 80 / np.ptp(extent, axis=1)
    smooth = gaussian_filter(counts, bandwidth.clip(1.5), mode="constant")
    falling = np.sort(smooth.ravel())[::-1]
    return smooth, float(falling[falling.cumsum().searchsorted(falling.sum() * 2 / 3)])


def silhouettes(widths: Floats, segments: Integers, colours: Colours, min_rows: int = 1) -> bytes:
    """Each segment's silhouette widths, from the widest down, as means of bins."""
    groups = {n: np.sort(widths[segments == n])[::-1] for n in colours}
    groups = {n: own for n, own in groups.items() if len(own) >= min_rows}
    with canvas(max(2.9, 0.22 * len(groups)), WIDE, (0.35, 0.45, 0.15, 0.1)) as axes:
        top, beside = 0.0, axes.get_yaxis_transform()
        for number, own in groups.items():
            means = [part.mean() for part in np.array_split(own, min(60, len(own) // min_rows))]
            depth = max(len(own) / len(widths), 0.09)
            edges = np.linspace(top, top + depth, len(means) + 1)
            axes.stairs(means, edges, orientation="horizontal", fill=True, color=colours[number])
            badge(axes, -0.04, top + depth / 2, number, colours[number], transform=beside)
            top += depth + 0.02
        axes.axvline(float(widths.mean()), color=INK, lw=1, ls="--")
        axes.set(ylim=(top or 1, -0.02), yticks=[], xlabel="Silhouette width (dashed: the mean)")
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
        axes.spines["left"].set_visible(False)
        return png(axes)


def curve_by_k(
    candidates: Sequence[int],
    values: Sequence[float | None],
    used: int,
    pick: int | None = None,
    errors: Sequence[float | None] | None = None,
) -> bytes:
    """One criterion against K. A dashed line marks the K in use, and a ring its own pick."""
    heights = np.array(values, float)
    with canvas(1.8) as axes:
        _frame_k(axes, candidates, used)
        axes.plot(candidates, heights, "o-", color=INK, lw=1.3, ms=3)
        if errors is not None:
            spread = np.array(errors, float)
            axes.vlines(candidates, heights - spread, heights + spread, color=MUTED, lw=1)
        if pick is not None and pick in candidates:
            axes.plot(pick, heights[candidates.index(pick)], "o", ms=11, mfc="none", mec=INK)
        axes.margins(y=0.12)
        return png(axes)


def votes_by_k(candidates: Sequence[int], votes: Sequence[int], used: int) -> bytes:
    with canvas(1.8) as axes:
        _frame_k(axes, candidates, used)
        axes.bar(candidates, votes, 0.55, color=NEUTRAL)
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        return png(axes)


def _frame_k(axes: Any, candidates: Sequence[int], used: int) -> None:
    axes.axvline(used, color=INK, lw=1, ls="--")
    axes.set(
        xlim=(min(*candidates, used) - 0.6, max(*candidates, used) + 0.6),
        xlabel="Number of segments",
    )
    axes.xaxis.set_major_locator(MaxNLocator(11, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))
    axes.yaxis.set_major_formatter(lambda value, _: compact(round(value, 9)))


def correlation_matrix(correlations: Floats, topics: Sequence[str]) -> bytes:
    """`topics` has a label for each row. A run of equal labels is printed once."""
    size = len(topics)
    starts = [i for i in range(size) if i == 0 or topics[i] != topics[i - 1]]
    with canvas(3.4, WIDE, (1.25, 0.05, 0.05, 0.05)) as axes:
        axes.imshow(correlations, "PuOr_r", vmin=-1, vmax=1, interpolation="nearest")
        for start, end in zip(starts, [*starts[1:], size], strict=True):
            if end - start >= size / 30:
                look: dict[str, Any] = {"ha": "right", "va": "center", "size": 8, "color": MUTED}
                axes.text(-0.5 - size / 60, (start + end - 1) / 2, topics[start], **look)
        edges = np.array([*starts, size]) - 0.5
        axes.hlines(edges, -0.5, size - 0.5, color=NEUTRAL, lw=0.4)
        axes.vlines(edges, -0.5, size - 0.5, color=NEUTRAL, lw=0.4)
        axes.set_axis_off()
        return png(axes)
