"""The model's margin between two segments, topic by topic and in real units."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from banksom.catalogue import Catalogue, feature_name
from banksom.modelling.margins import Choice

MOST_FOR, MOST_AGAINST = 5, 2
LEAST_SHARE = 0.02
"""Of all that the topics contribute. A smaller one is not worth a line."""


@dataclass(frozen=True)
class Reason:
    topic: str
    contribution: float
    """To the margin, from all the topic's features. Below 0, it speaks for the runner-up."""
    feature: str | None = None
    """The topic's most telling one, which the values are of."""
    description: str | None = None
    unit: str | None = None
    client: float | None = None
    segment: float | None = None
    runner_up: float | None = None
    bank: float | None = None
    """These three are means, and None where profiles.csv withholds one."""


@dataclass(frozen=True)
class Change:
    topic: str
    contribution: float
    """How far it took the client from the earlier segment towards this one."""
    feature: str
    description: str
    unit: str
    before: float
    now: float


@dataclass(frozen=True)
class Explainer:
    catalogue: Catalogue
    money_scale: float
    profiles_file: Path

    def reasons(self, choice: Choice, client: pd.DataFrame) -> list[Reason]:
        """They sum to the margin. Each counts from halfway between the two segments' averages."""
        rival = choice.runner_up
        own, other = (self._profile(s, client) for s in choice.segments[[choice.own, rival]])
        point, *ends = choice.scaled(
            pd.concat([client, _average(own, client), _average(other, client)])
        )
        terms = choice.terms(rival, point - np.mean(ends, axis=0))
        values = client.iloc[0]
        is_nearer = np.sign(abs(values - other["mean"]) - abs(values - own["mean"]))
        leading = self._leading(terms, is_nearer)
        return [
            *(
                Reason(
                    **self._about(name, contribution),
                    client=float(values[name]),
                    segment=_if_known(own["mean"][name]),
                    runner_up=_if_known(other["mean"][name]),
                    bank=_if_known(own["bank_mean"][name]),
                )
                for name, contribution in leading.items()
            ),
            Reason("All other topics", float(terms.sum() - sum(leading.values()))),
            Reason("Head start", choice.margin(rival) - float(terms.sum())),
        ]

    def changes(
        self, choice: Choice, rival: int, before: pd.DataFrame, now: pd.DataFrame
    ) -> list[Change]:
        """What has taken a client from the centre `rival` to the nearest."""
        earlier, later = choice.scaled(pd.concat([before, now]))
        terms = choice.terms(rival, later - earlier)
        has_changed = (before.iloc[0] != now.iloc[0]).astype(float)
        return [
            Change(
                **self._about(name, contribution),
                before=float(before[name].iloc[0]),
                now=float(now[name].iloc[0]),
            )
            for name, contribution in self._leading(terms, has_changed).items()
            if contribution > 0
        ]

    @cached_property
    def _profiles(self) -> pd.DataFrame:
        rows = pd.read_csv(self.profiles_file, dtype={"feature": str, "category": str})
        rows = rows[rows["source"] == "transactions"]
        return rows.set_axis([*map(feature_name, rows["feature"])])

    def _profile(self, segment: int, client: pd.DataFrame) -> pd.DataFrame:
        return self._profiles[self._profiles["segment"] == segment].reindex(client.columns)

    def _leading(self, terms: "pd.Series[float]", signs: "pd.Series[Any]") -> dict[str, float]:
        """The largest topics' sums, each under the feature that shows it best.

        `signs` says which way each feature points to a reader who sees its plain values.
        """
        topics: dict[str, list[str]] = {}
        for name in terms.index:
            topics.setdefault(self.catalogue.topic_of(name).label, []).append(name)
        sums = {}
        for names in topics.values():
            total = float(terms[names].sum())
            telling = {
                name: (
                    signs[name] * total > 0,
                    terms[name] * total > 0,
                    self.catalogue.topic_of(name).is_plain(name),
                    terms[name] * total,
                )
                for name in names
            }
            sums[max(telling, key=telling.__getitem__)] = total
        least = LEAST_SHARE * sum(map(abs, sums.values()))
        ranked = sorted(sums, key=lambda name: -sums[name])
        shown = [name for name in ranked[:MOST_FOR] if sums[name] > least]
        shown += [name for name in ranked[-MOST_AGAINST:] if sums[name] < -least]
        return {name: sums[name] for name in shown}

    def _about(self, name: str, contribution: float) -> dict[str, Any]:
        feature = self.catalogue[name]
        return {
            "topic": self.catalogue.topic_of(name).label,
            "contribution": contribution,
            "feature": name,
            "description": feature.describe(self.money_scale),
            "unit": feature.unit,
        }


def _average(profile: pd.DataFrame, client: pd.DataFrame) -> pd.DataFrame:
    """A segment's average client. Where all its figures are withheld, the client stands in."""
    means = profile["mean"].fillna(profile["median"]).fillna(profile["bank_mean"])
    return means.fillna(client.iloc[0]).to_frame().T


def _if_known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
