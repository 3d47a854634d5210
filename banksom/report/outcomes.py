"""What the segments predict: outcomes.csv as a table for each earlier month."""

from typing import Any

import pandas as pd

from banksom.report.facts import Facts, View, month_name
from banksom.report.formats import DASH, MINUS, fixed, percent, rounded

TITLES = {
    "left": "Left",
    "not_segmented": "No longer segmented",
    "inflows": "Change in inflows",
    "balance": "Change in balance",
}


def outcomes(facts: Facts) -> View:
    cohorts: list[View] = []
    findings = []
    for then in reversed(facts.history.earlier):
        rows = facts.outcomes[facts.outcomes["month"] == str(then.month)]
        if rows.empty:
            continue
        segments = {each.number: each for each in facts.earlier_segments(then.manifest)}
        lines: dict[int, list[View]] = {}
        records: list[Any] = list(rows.itertuples())
        for row in records:
            number = 0 if pd.isna(row.segment) else row.segment
            line = lines.setdefault(number, [])
            line.append(_cell(row, line[0]["clients"] if line else row.clients))
            if pd.notna(row.differs):
                sentence = (
                    f"{_title(row)}: {_figure(row.value, row.unit)} for segment {number} of "
                    f"{month_name(then.month)}, “{segments[number].name}”, against "
                    f"{_figure(row.bank, row.unit)} for the bank."
                )
                findings.append((row.p_value, sentence, (row.source, row.outcome)))
        cohorts.append(
            {
                "month": month_name(then.month),
                "months_ago": records[0].months_ago,
                "window": rows["window"].max() if rows["window"].count() else None,
                "titles": [_title(row) for row in records if pd.isna(row.segment)],
                "lines": [(segments.get(n), lines[n]) for n in sorted(lines, key=lambda n: not n)],
            }
        )
    clearest: dict[tuple[str, str], str] = {}
    for _, sentence, outcome in sorted(findings):
        clearest.setdefault(outcome, sentence)
    return {
        "cohorts": cohorts,
        "findings": [*clearest.values()],
        "count_findings": len(findings),
        "columns": facts.settings.report.outcomes,
    }


def _title(row: Any) -> str:
    if row.source == "transactions":
        return TITLES[row.outcome]
    if row.unit == "mean":
        return f"Mean {row.outcome}"
    return str(row.outcome if pd.isna(row.category) else f"{row.outcome} = {row.category[:40]}")


def _cell(row: Any, cohort: int) -> View:
    ends = [_figure(end, row.unit) for end in (row.low, row.high)]
    return {
        "clients": row.clients,
        "is_partial": row.clients < cohort,
        "value": _figure(row.value, row.unit),
        "interval": " to ".join(ends) if pd.notna(row.low) else "",
        "lift": fixed(row.lift) if pd.notna(row.lift) else "",
        "differs": row.differs if pd.notna(row.differs) else "",
    }


def _figure(value: float, unit: str) -> str:
    if pd.isna(value):
        return DASH
    if unit == "change":
        return f"{value:+z,.1%}".replace("-", MINUS)
    return percent(round(value, 9), 1) if unit == "share" else rounded(value)
