"""The page that sets candidates beside each other and beside the standing model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from banksom.features.store import FeatureTables
from banksom.modelling.model import Segments
from banksom.months import Month
from banksom.report.facts import Segment, View, month_name, sayable_segments
from banksom.report.formats import listed, percent
from banksom.report.page import write_page
from banksom.tracking.candidates import Standing, count_moves

NOTABLE_SHARE = 0.15
"""A smaller part of a segment is traffic across a border, and no split."""


@dataclass(frozen=True)
class Option:
    """A model, with its labels of the same clients as the others on the page."""

    id: str
    month: Month
    segments: list[Segment]
    labels: Segments
    between_halves: float | None
    moved: int | None = None
    """The clients whose segment would not carry their standing one on."""

    @property
    def title(self) -> str:
        """By the K that was asked for, since a split or a merge could make two look alike."""
        k = len({n for each in self.segments for n in (each.part_of or each.number, *each.merged)})
        is_edited = any(each.part_of or each.merged for each in self.segments)
        return f"K = {k}" + (f" in {len(self.segments)} segments" if is_edited else "")


def standing_option(standing: Standing, features: FeatureTables) -> Option:
    manifest = standing.manifest
    present = features.present(max(features.files))
    return Option(
        manifest.model.id,
        Month.parse(manifest.month),
        sayable_segments(manifest, features.catalogue, present),
        standing.segments_of(features.client_ids()),
        manifest.stability.between_halves,
    )


def write_comparison(
    path: Path, month: Month, standing: Option | None, options: list[Option], reason: str = ""
) -> None:
    candidates = []
    for smaller, option in zip([None, *options], options, strict=False):
        moves = []
        if standing:
            moves.append(_moves("the standing model", standing, option))
        if smaller:
            moves.append(_moves(smaller.title, smaller, option))
        candidates.append((option, moves))
    write_page(
        path,
        "comparison.html",
        month=month_name(month),
        clients=len(options[0].labels),
        standing=standing,
        standing_month=standing and month_name(standing.month),
        in_both=standing and int(np.count_nonzero(standing.labels)),
        candidates=candidates,
        reason=reason,
    )


def _moves(source: str, before: Option, after: Option) -> View:
    flows = count_moves(before.labels, after.labels)
    rows = []
    for segment in before.segments:
        counts = {
            each.number: flows.get((segment.number, each.number), 0) for each in after.segments
        }
        if total := sum(counts.values()):
            shares = {number: clients / total for number, clients in counts.items()}
            cells = list(zip(counts.values(), shares.values(), strict=True))
            rows.append({"segment": segment, "cells": cells, "fate": _fate(shares)})
    return {"source": source, "rows": rows}


def _fate(shares: dict[int, float]) -> str:
    ranked = sorted(shares, key=lambda number: -shares[number])
    notable = [number for number in ranked if shares[number] >= NOTABLE_SHARE]
    parts = listed([f"{number} ({percent(shares[number])})" for number in notable])
    if len(notable) > 1:
        return f"splits into {parts}"
    return f"goes to {parts}" if notable else "is scattered"
