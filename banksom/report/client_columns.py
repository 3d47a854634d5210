"""The client table's columns by segment."""

from typing import Any

import pandas as pd

from banksom.catalogue import column_key
from banksom.report.facts import Facts, View
from banksom.report.formats import DASH, rounded
from banksom.report.privacy import Privacy

COLUMNS_SHOWN = 12


def client_columns(facts: Facts) -> View:
    """The columns that differ most between segments come first."""
    rows = facts.profiles[facts.profiles["source"] == "client_table"]
    strength = rows["effect_size"].abs().groupby(rows["feature"], sort=False).max()
    ranked = strength.sort_values(ascending=False, kind="stable").index
    columns = [
        _column(facts, name, rows[rows["feature"] == name]) for name in ranked[:COLUMNS_SHOWN]
    ]
    return {
        "columns": columns,
        "not_shown": len(ranked) - len(columns),
        "not_profiled": facts.manifest.client_columns_not_profiled or [],
    }


def _column(facts: Facts, name: str, rows: pd.DataFrame) -> View:
    column = {"name": name, "is_number": rows["unit"].iloc[0] == "number"}
    column["is_outcome"] = column_key(name) in map(column_key, facts.settings.report.outcomes)
    return column | (_numbers(facts, rows) if column["is_number"] else _categories(facts, rows))


def _numbers(facts: Facts, rows: pd.DataFrame) -> View:
    by_segment: dict[Any, Any] = {row.segment: row for row in rows.itertuples()}
    low, high = rows["q1"].min(), rows["q3"].max()
    bank = rows["bank_median"].iloc[0]

    def position(value: float) -> float:
        return float(0.02 + 0.96 * (value - low) / (high - low)) if high > low else 0.5

    lines = [
        {
            "segment": segment,
            "median": _number(row.median),
            "middle": DASH if pd.isna(row.q1) else f"{_number(row.q1)} to {_number(row.q3)}",
            "positions": None
            if pd.isna(row.q1)
            else [*map(position, (row.q1, row.median, row.q3))],
        }
        for segment in facts.segments
        if (row := by_segment.get(segment.number))
    ]
    return {"lines": lines, "bank": _number(bank)}


def _number(value: float) -> str:
    is_year = 1900 <= value <= 2100
    return f"{value:.0f}" if is_year else rounded(value)


def _categories(facts: Facts, rows: pd.DataFrame) -> View:
    """A withheld share is that of a few clients, so it makes the whole table coarse."""
    privacy, numbers = Privacy(facts.min_clients), [each.number for each in facts.segments]
    clients = [each.clients for each in facts.segments]
    is_coarse = bool(rows.loc[rows["clients"] > 0, "mean"].isna().any())
    lines = []
    for category, own in rows.groupby("category", sort=False):
        shares = own.groupby("segment")["mean"].max().reindex(numbers).fillna(0)
        groups = zip([*shares, own["bank_mean"].iloc[0]], [*clients, sum(clients)], strict=True)
        cells = [privacy.share(share, of, is_coarse) if of else (DASH, 0) for share, of in groups]
        lines.append({"category": category, "cells": cells})
    return {"lines": lines}
