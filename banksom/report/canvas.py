"""A small picture in the report's style. Pages lay pictures out, so they fit a phone too."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from banksom.report.palette import INK, MUTED, NEUTRAL, RULE, WHITE, ink_on

NARROW, WIDE = 3.7, 4.6
"""Inches, for a third and for half of the page. On a phone both keep their text readable."""

Margins = tuple[float, float, float, float]
"""Inches: left, bottom, right, top. Fixed, since an automatic layout draws everything twice."""
PLOT: Margins = (0.5, 0.45, 0.1, 0.1)
BARE: Margins = (0.02, 0.02, 0.02, 0.02)

STYLE: dict[str, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": NEUTRAL,
    "axes.labelcolor": MUTED,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.dpi": 180,
    "font.size": 9,
    "grid.color": RULE,
    "text.color": INK,
    "text.parse_math": False,  # a user's "$" is a dollar sign
    "xtick.color": NEUTRAL,
    "xtick.labelcolor": MUTED,
    "ytick.color": NEUTRAL,
    "ytick.labelcolor": MUTED,
}

# matplotlib's style and font cache belong to the whole process.
_one_picture_at_a_time = threading.RLock()


@contextmanager
def canvas(height: float, width: float = NARROW, margins: Margins = PLOT) -> Iterator[Axes]:
    """Axes to draw on. Call `png` before the block ends."""
    left, bottom, right, top = margins
    with _one_picture_at_a_time, style.context(["default", STYLE]):
        figure = Figure((width, height))
        inner = (1 - (left + right) / width, 1 - (bottom + top) / height)
        axes = figure.add_axes((left / width, bottom / height, *inner))
        if margins == BARE:
            axes.set_axis_off()
        yield axes


def png(axes: Axes) -> bytes:
    """In 256 colours, which keeps the largest map's picture about as small as any other."""
    figure, file = axes.get_figure(root=True), io.BytesIO()
    assert figure is not None
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    sampled = np.frombuffer(pixels, np.uint32).reshape(size[::-1])[::2, ::2]
    packed, counts = np.unique(sampled[sampled != 0xFFFFFFFF], return_counts=True)
    colours = packed[np.argsort(-counts, kind="stable")].view(np.uint8).reshape(-1, 4)[:, :3]
    # Pillow matches colours roughly, so a shade next to white would take the background.
    commonest = colours[colours.min(axis=1) < 243][:255]
    palette = Image.new("P", (1, 1))
    palette.putpalette([255, 255, 255, *commonest.ravel().tolist()])
    image.quantize(palette=palette, dither=Image.Dither.NONE).save(file, "png")
    return file.getvalue()


def badge(axes: Axes, x: float, y: float, number: int, colour: str, **text: Any) -> None:
    """A segment's number in a disc of its colour."""
    pad = 0.3 if number < 10 else 0.1
    disc = {"boxstyle": f"circle,pad={pad}", "facecolor": colour, "edgecolor": WHITE}
    look = {"ha": "center", "va": "center_baseline", "weight": "bold", "size": 8, **text}
    axes.text(x, y, str(number), color=ink_on(colour), bbox=disc, zorder=9, **look)
