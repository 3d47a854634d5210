"""The page that sets candidates beside each other and beside the standing model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from banksom.features.store import FeatureTables
from banksom.modelling.model import Segments
from banksom.months import Month
from banksom.report.facts import Segment, View, month_name, sayable_segments
from banksom.report.formats import DASH, listed
from banksom.report.page import write_page
from banksom.report.privacy import Figure, Moves, Privacy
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
    path: Path,
    month: Month,
    standing: Option | None,
    options: list[Option],
    min_clients: int,
    reason: str = "",
) -> None:
    privacy, candidates = Privacy(min_clients), []
    for smaller, option in zip([None, *options], options, strict=False):
        tables, moved = [], None
        if standing:
            moves = Moves(count_moves(standing.labels, option.labels), privacy)
            tables.append(_table("the standing model", standing, option, moves))
            in_both, movers = int(np.count_nonzero(standing.labels)), option.moved or 0
            share = privacy.share(movers / (in_both or 1), in_both, moves.is_coarse, decimals=1)
            moved = moves.count(movers).text, share.text
        if smaller:
            moves = Moves(count_moves(smaller.labels, option.labels), privacy)
            tables.append(_table(smaller.title, smaller, option, moves))
        candidates.append((option, moved, tables))
    write_page(
        path,
        "comparison.html",
        month=month_name(month),
        privacy=privacy,
        clients=privacy.count(len(options[0].labels)),
        standing=standing,
        standing_month=standing and month_name(standing.month),
        candidates=candidates,
        reason=reason,
    )


def _table(source: str, before: Option, after: Option, moves: Moves) -> View:
    rows = []
    for segment in before.segments:
        counts = {
            each.number: moves.flows.get((segment.number, each.number), 0)
            for each in after.segments
        }
        if total := sum(counts.values()):
            shares = {
                number: moves.privacy.share(clients / total, total, moves.is_coarse)
                for number, clients in counts.items()
            }
            cells = [(moves.count(counts[n]).text, shares[n].value) for n in counts]
            rows.append({"segment": segment, "cells": cells, "fate": _fate(shares)})
    return {"source": source, "rows": rows}


def _fate(shares: dict[int, Figure]) -> str:
    ranked = sorted(shares, key=lambda number: -shares[number].value)
    notable = [number for number in ranked if shares[number].value >= NOTABLE_SHARE]
    parts = listed([f"{number} ({shares[number].text})" for number in notable])
    if len(notable) > 1:
        return f"splits into {parts}"
    if shares[ranked[0]].text == DASH:
        return "is too small to follow"
    return f"goes to {parts}" if notable else "is scattered"
