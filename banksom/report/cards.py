"""A card for each segment, from its rows of profiles.csv."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from banksom.profiles.names import NOTABLE_EFFECT
from banksom.report.facts import Facts, Segment, View
from banksom.report.formats import DASH, listed, percent

DIFFERENCES_SHOWN = 4
CHANNELS_SHOWN = 6
CONTACT_CHANNELS = {
    "App": ("The app", "use it"),
    "USSD": ("USSD or SMS", "use USSD"),
    "INET": ("Internet banking", "use it"),
    "Branch": ("A branch", "visit one"),
}
LAST_RESORT = {"CW": ("Where they draw cash", "make a withdrawal")}
USEFUL_REACH = 1 / 3

Profile = Any
"""A row of `Facts.feature_profiles`."""


def cards(facts: Facts) -> list[View]:
    return [_card(facts, segment) for segment in facts.segments]


def _card(facts: Facts, segment: Segment) -> View:
    if segment.clients < facts.min_clients:
        return {"segment": segment, "is_described": False}
    table = facts.feature_profiles
    rows: dict[str, Profile] = {
        str(row.name): row for row in table[table["segment"] == segment.number].itertuples()
    }
    differences = list(_differences(facts, rows))[:DIFFERENCES_SHOWN]
    habits = listed([difference["habit"] for difference in differences[:3]])
    return {
        "segment": segment,
        "is_described": True,
        "habits": f"Compared with the whole bank, they {habits}."
        if habits
        else "Nothing that was measured sets them apart from the whole bank.",
        "typical": _typical_client(facts, rows),
        "differences": differences,
        "channels": _mix(rows, [f"{code}_Perc" for code in (*facts.catalogue.channels, "Other")]),
        "categories": _mix(rows, [name for name in rows if facts.catalogue[name].category]),
        "reach": _reach(rows),
    }


def _differences(facts: Facts, rows: dict[str, Profile]) -> Iterator[View]:
    """The strongest feature of each topic whose figures show the difference at a glance."""
    told = set()
    for name, row in rows.items():
        topic = facts.catalogue.topic_of(name)
        if topic in told or not topic.is_plain(name) or not abs(row.effect_size) >= NOTABLE_EFFECT:
            continue
        words, unit, statistic = facts.describe(name), row.unit, "mean"
        if unit not in ("share", "flag"):
            statistic = "median"
            # A median of 0 would read as if nobody did it.
            if not (row.median and row.bank_median):
                words, unit, statistic = _any_of(facts, name, words), "share", "share_nonzero"
        own, bank = getattr(row, statistic), getattr(row, f"bank_{statistic}")
        texts = facts.amount(own, unit), facts.amount(bank, unit)
        if (own - bank) * row.effect_size > 0 and texts[0] != texts[1]:
            told.add(topic)
            yield {
                "feature": row.feature,
                "statistic": statistic,
                "words": words,
                "own": texts[0],
                "bank": texts[1],
                "is_higher": own > bank,
                "habit": topic.more if own > bank else topic.less,
            }


def _any_of(facts: Facts, name: str, words: str) -> str:
    if channel := facts.catalogue.channels.get(facts.catalogue[name].channel or ""):
        return f"Clients {'who use' if channel.is_service else 'with any'} {channel.words}"
    if facts.catalogue[name].is_own:
        return f"Clients with any: {words}"
    return f"Clients with any {words[0].lower()}{words[1:]}"


def _typical_client(facts: Facts, rows: dict[str, Profile]) -> str:
    wordings = {"Ave_Ct": "receives {} a month", "Avg_Dep_Bal": "holds a balance of {}"}
    if "Ave_Ct" not in rows:
        wordings = {"Ave_Dt": "spends {} a month", **wordings}
    clauses = [
        wording.format(facts.amount(rows[name].median, "money"))
        for name, wording in wordings.items()
        if name in rows
    ]
    return f"A typical client {listed(clauses)}." if clauses else ""


def _mix(rows: dict[str, Profile], names: list[str]) -> list[View]:
    """The largest of these shares of spending."""
    shares = [
        {"label": row.topic, "feature": row.feature, "share": row.mean, "bank": row.bank_mean}
        for name in names
        if (row := rows.get(name)) and row.unit == "share" and row.mean > 0
    ]
    return sorted(shares, key=lambda channel: -channel["share"])[:CHANNELS_SHOWN]


def _reach(rows: dict[str, Profile]) -> View:
    """The channel that carries a message to most of the segment in a month."""

    def best(channels: dict[str, tuple[str, str]]) -> tuple[float, str, str]:
        options = [
            (row.median if pd.isna(row.mean) else row.mean, *wording)
            for code, wording in channels.items()
            if (row := rows.get(f"Num_{code}_Months"))
        ]
        return max(options, default=(0, DASH, ""))

    share, channel, verb = best(CONTACT_CHANNELS)
    if share < USEFUL_REACH:
        share, channel, verb = best(CONTACT_CHANNELS | LAST_RESORT)
    if not share:
        return {"channel": "Not known", "why": "their transactions show no channel to use."}
    return {"channel": channel, "why": f"{percent(share)} {verb} in an average month."}
