"""Centres arranged for a fast search: in few axes, and in small groups that can be skipped."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from banksom.arrays import Floats

Singles = NDArray[np.float32]

LANES = 4  # a tile's length is a multiple of this
FAR = 1e30  # beyond any real score, and within float32
TILE = 48  # centres in a tile, on average
FLAT = 3e-6  # along an axis, centres this close together (as a share of their spread) are level


class Tiles(NamedTuple):
    """Lengths are from `origin`, times `scale`, so that the outermost centre lies at 1."""

    origin: Floats
    scale: float
    axes: Floats  # orthonormal rows
    off_axes: float  # how far a centre lies outside the space of the axes, at most
    innermost: float  # how far the nearest centre lies from the origin
    starts: NDArray[np.intp]  # tile t is starts[t]:starts[t + 1] of the next two
    centres: NDArray[np.intp]
    operands: Singles  # (-2c, |c|^2), so that its product with (x, 1) is |x - c|^2 - |x|^2
    anchors: Singles  # the operand of one centre in each tile
    radii: Singles  # how far a tile's centres lie from its anchor, at most


def arrange(centres: Floats) -> Tiles:
    origin = np.median(centres, axis=0)
    shifted = centres - origin
    lengths = _lengths(shifted)
    if not np.isfinite(lengths).all():
        raise ValueError("The centres hold missing or infinite values, or values beyond 1e150.")
    scale = 1 / (float(lengths.max()) or 1.0)
    shifted *= scale
    axes = _main_axes(shifted)
    points, off_axes = shifted, 0.0
    if len(axes) < centres.shape[1]:
        points = shifted @ axes.T
        off_axes = float(_lengths(shifted - points @ axes).max())
    operands = np.column_stack([-2 * points, _lengths(points) ** 2]).astype(np.float32)

    anchors, tile = _farthest_first(points)
    radii = np.zeros(len(anchors))
    np.maximum.at(radii, tile, _lengths(points - points[anchors[tile]]))
    # Pad each tile with copies of its anchor that cannot win.
    spare = np.repeat(np.arange(len(anchors)), -np.bincount(tile, minlength=len(anchors)) % LANES)
    tile = np.concatenate([tile, spare])
    order = tile.argsort(kind="stable")
    members = np.concatenate([np.arange(len(centres)), anchors[spare]])[order]
    padded = operands[members]
    padded[order >= len(centres), -1] = FAR
    return Tiles(
        origin=origin,
        scale=scale,
        axes=axes,
        off_axes=off_axes,
        innermost=float(lengths.min()) * scale,
        starts=tile[order].searchsorted(np.arange(len(anchors) + 1)),
        centres=members,
        operands=padded,
        anchors=operands[anchors],
        radii=radii.astype(np.float32),
    )


def _main_axes(points: Floats) -> Floats:
    """A wide neighbourhood keeps a map in a few principal axes, whatever the data's shape."""
    count, width = points.shape
    if count >= 8 * width:
        squares, vectors = np.linalg.eigh(points.T @ points)
        rank = max(1, int((squares > count * FLAT**2).sum()))
        if rank < 0.7 * width:  # else the projection costs more than it saves
            return np.ascontiguousarray(vectors.T[-rank:])
    return np.eye(width)


def _farthest_first(points: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Gonzalez's (1985) cover: the anchors, and the nearest anchor of each point."""
    anchors = np.zeros(min(1 + len(points) // TILE, int(len(points) ** 0.5)), np.intp)
    squares = _lengths(points) ** 2
    gap = np.full(len(points), np.inf)
    tile = np.zeros(len(points), np.intp)
    for number in range(len(anchors)):
        anchor = anchors[number] = gap.argmax()
        distance = squares + squares[anchor] - points @ (2 * points[anchor])
        tile[distance < gap] = number
        np.minimum(gap, distance, out=gap)
    used, tile = np.unique(tile, return_inverse=True)
    return anchors[used], tile


def _lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return lengths
