"""What every section of the report draws on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from banksom.catalogue import FEATURES, feature_name
from banksom.modelling.history import Published, numbering_result
from banksom.modelling.model import Model, Segments
from banksom.modelling.preparation import Matrix
from banksom.modelling.samples import Fit, read_sample
from banksom.modelling.storage import load_model
from banksom.months import Month
from banksom.profiles.table import read_profiles
from banksom.report import formats
from banksom.report.palette import carry_colours, colours_for
from banksom.report.topics import topic_of
from banksom.run import Run

SAMPLE_CLIENTS = 10_000
"""The pictures are drawn from at most this many, so they cost the same for any bank."""

Manifest = dict[str, Any]
View = dict[str, Any]
"""The values that a template shows."""


@dataclass(frozen=True)
class Segment:
    number: int
    name: str
    colour: str
    clients: int
    share: float
    jaccard: float | None
    confidence: float | None
    is_weak: bool
    is_new: bool
    part_of: int | None


@dataclass(frozen=True)
class Facts:
    run: Run

    @cached_property
    def manifest(self) -> Manifest:
        return self.run.notes()

    @cached_property
    def model(self) -> Model:
        return load_model(self.run.folder / "model.json")

    @property
    def min_clients(self) -> int:
        return self.run.settings.report.min_clients

    @cached_property
    def colours(self) -> dict[int, str]:
        source = numbering_result(self.run)
        continues = {s["segment"]: s["continues"] for s in self.manifest["segments"]}
        return carry_colours(continues, colours_of(source.manifest) if source else {})

    @cached_property
    def segments(self) -> list[Segment]:
        return segments_of(self.manifest, self.colours)

    @cached_property
    def profiles(self) -> pd.DataFrame:
        return read_profiles(self.run)

    @cached_property
    def feature_profiles(self) -> pd.DataFrame:
        """The strongest differences first, with each feature's `name` and `topic`."""
        rows = self.profiles[self.profiles["source"] == "transactions"]
        names = rows["feature"].map(feature_name)
        rows = rows.assign(name=names, topic=[topic_of(name).label for name in names])
        return rows.sort_values("effect_size", key=lambda effect: -effect.abs(), kind="stable")

    @cached_property
    def leading_features(self) -> list[str]:
        """What tells the segments apart best, a feature a topic."""
        rows = self.feature_profiles
        explained = (rows["effect_size"] ** 2 * rows["clients"]).groupby(rows["name"]).sum()
        ranked = explained[explained > 0].sort_values(ascending=False, kind="stable").index
        best: dict[str, str] = {}
        for name in ranked:
            if topic_of(name).is_plain(name):
                best.setdefault(topic_of(name).label, name)
        return list(best.values())[:6]

    @cached_property
    def sample(self) -> pd.DataFrame:
        """Chosen by a hash of the id, so the order of the rows changes no picture."""
        return read_sample(self.run, Fit(self.model.horizon, 1, self.model.k), SAMPLE_CLIENTS)

    @cached_property
    def points(self) -> Matrix:
        return self.model.preparation.apply(self.sample)

    @cached_property
    def sample_segments(self) -> Segments:
        return self.model.predict(self.sample)

    def published(self, month: Month) -> Manifest:
        return Published(month, self.run.workspace.published(month)).manifest

    def describe(self, name: str) -> str:
        return FEATURES[name].describe(self.run.settings.features.money_scale)

    def amount(self, value: float, unit: str) -> str:
        """Three digits at most, so that a median is not the figure of the client in the middle."""
        if np.isnan(value):
            return formats.DASH
        if unit in ("share", "flag"):
            return formats.percent(value)
        text = formats.rounded(value, 3 if value >= 10 else 2)
        if unit == "money":
            return f"{self.run.settings.report.currency}\N{NO-BREAK SPACE}{text}".strip()
        return text


def colours_of(manifest: Manifest) -> dict[int, str]:
    noted = {int(number): colour for number, colour in manifest.get("colours", {}).items()}
    return noted or colours_for(segment["segment"] for segment in manifest["segments"])


def segments_of(manifest: Manifest, colours: dict[int, str]) -> list[Segment]:
    new = (manifest["matching"] or {}).get("new", [])
    return [
        Segment(
            number=s["segment"],
            name=manifest["names"]["shown"][str(s["segment"])],
            colour=colours[s["segment"]],
            clients=s["clients"],
            share=s["share"],
            jaccard=s["jaccard"],
            confidence=s["confidence"],
            is_weak=s["weak"],
            is_new=s["segment"] in new,
            part_of=s["part_of"],
        )
        for s in manifest["segments"]
    ]


def month_name(month: Month | str) -> str:
    return f"{Month.parse(str(month)).first_day:%B %Y}"
