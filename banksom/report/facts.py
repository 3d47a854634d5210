"""What every section of the report draws on."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from banksom.catalogue import Catalogue, feature_name
from banksom.modelling.model import Model, Segments
from banksom.modelling.preparation import Matrix
from banksom.months import Month
from banksom.profiles.differences import as_shown
from banksom.profiles.features import is_total
from banksom.profiles.phrases import can_be_said
from banksom.records import SegmentSummary
from banksom.report import formats
from banksom.report.palette import carry_colours, colours_for
from banksom.settings import Settings
from banksom.tracking.history import History
from banksom.workspace.manifest import Manifest

SAMPLE_CLIENTS = 10_000
"""The pictures are drawn from at most this many, so they cost the same for any bank."""

View = dict[str, Any]
"""The values that a template shows."""


@dataclass(frozen=True)
class Segment(SegmentSummary):
    name: str
    colour: str
    is_new: bool

    @property
    def number(self) -> int:
        return self.segment


@dataclass(frozen=True)
class Facts:
    settings: Settings
    manifest: Manifest
    history: History
    catalogue: Catalogue
    model: Model
    sample: pd.DataFrame
    """Chosen by a hash of the id, so the order of the rows changes no picture."""
    profiles: pd.DataFrame
    outcomes: pd.DataFrame
    folder: Path
    """Holds the run's result files."""

    @property
    def min_clients(self) -> int:
        return self.settings.report.min_clients

    @cached_property
    def colours(self) -> dict[int, str]:
        return colours_now(self.manifest, self.history)

    @cached_property
    def segments(self) -> list[Segment]:
        return segments_of(self.manifest, self.colours)

    @cached_property
    def feature_profiles(self) -> pd.DataFrame:
        """The strongest differences first, with each feature's `name` and `topic`."""
        rows = self.profiles[self.profiles["source"] == "transactions"]
        names = rows["feature"].map(feature_name)
        rows = rows.assign(
            name=names, topic=[self.catalogue.topic_of(name).label for name in names]
        )
        return rows.sort_values("effect_size", key=lambda effect: -effect.abs(), kind="stable")

    @cached_property
    def leading_features(self) -> list[str]:
        """What tells the segments apart best, a feature a topic."""
        rows = self.feature_profiles
        variance = (rows["effect_size"] ** 2 * rows["clients"]).groupby(rows["name"]).sum()
        ranked = variance[variance > 0].sort_values(ascending=False, kind="stable").index
        best: dict[str, str] = {}
        for name in ranked:
            if self.catalogue.topic_of(name).is_plain(name):
                best.setdefault(self.catalogue.topic_of(name).label, name)
        return list(best.values())[:6]

    @cached_property
    def points(self) -> Matrix:
        return self.model.preparation.apply(self.sample)

    @cached_property
    def sample_segments(self) -> Segments:
        return self.model.predict(self.sample)

    def earlier_segments(self, manifest: Manifest) -> list[Segment]:
        return sayable_segments(manifest, self.catalogue, self.sample.columns)

    def describe(self, name: str) -> str:
        """Outside the cards a total is for the whole window, and must not pass for a month's."""
        words = self.catalogue[name].describe(self.settings.features.money_scale)
        return (
            f"{words} ({self.model.horizon}-month total)"
            if is_total(self.catalogue[name])
            else words
        )

    def amount(self, value: float, unit: str) -> str:
        if np.isnan(value):
            return formats.DASH
        if unit in ("share", "flag"):
            return formats.percent(value)
        text = formats.rounded(as_shown(value))
        if unit == "money":
            return f"{self.settings.report.currency}\N{NO-BREAK SPACE}{text}".strip()
        return text


def colours_now(draft: Manifest, history: History) -> dict[int, str]:
    source = history.numbering
    continues = {each.segment: each.continues for each in draft.segments}
    return draft.colours or carry_colours(continues, colours_of(source.manifest) if source else {})


def colours_of(manifest: Manifest) -> dict[int, str]:
    return manifest.colours or colours_for(each.segment for each in manifest.segments)


def segments_of(manifest: Manifest, colours: dict[int, str]) -> list[Segment]:
    new = manifest.matching.new if manifest.matching else []
    return to_show(manifest.segments, manifest.names.shown, colours, new)


def to_show(
    segments: list[SegmentSummary], names: dict[int, str], colours: dict[int, str], new: list[int]
) -> list[Segment]:
    return [
        Segment(
            **vars(s), name=names[s.segment], colour=colours[s.segment], is_new=s.segment in new
        )
        for s in segments
    ]


def sayable_segments(
    manifest: Manifest, catalogue: Catalogue, present: Collection[str]
) -> list[Segment]:
    """An earlier run's, without the names that would show what has been excluded since."""
    segments = segments_of(manifest, colours_of(manifest))
    if manifest.settings["features"].get("exclude", []) == list(catalogue.exclude):
        return segments
    return [
        each
        if can_be_said(manifest.names.measured[each.number], catalogue, present)
        else replace(each, name=f"Segment {each.number}")
        for each in segments
    ]


def month_name(month: Month | str) -> str:
    return f"{Month.parse(str(month)).first_day:%B %Y}"
