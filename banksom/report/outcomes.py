"""What the segments predict: outcomes.csv as a table for each earlier month."""

from typing import Any

import pandas as pd

from banksom.profiles import estimates
from banksom.report.facts import Facts, View, month_name
from banksom.report.formats import DASH, MINUS, fixed, percent, rounded
from banksom.report.privacy import ABOUT, Figure, Privacy

BANK = 0
TITLES = {
    "left": "Left",
    "not_segmented": "No longer segmented",
    "inflows": "Change in inflows",
    "balance": "Change in balance",
}


def outcomes(facts: Facts) -> View:
    privacy = Privacy(facts.min_clients)
    cohorts: list[View] = []
    findings = []
    for then in reversed(facts.history.earlier):
        rows = facts.outcomes[facts.outcomes["month"] == str(then.month)].fillna({"segment": BANK})
        if rows.empty:
            continue
        segments = {each.number: each for each in facts.earlier_segments(then.manifest)}
        cohort = {number: each.clients for number, each in segments.items()}
        cohort[BANK] = sum(cohort.values())
        sizes = {n: size.clients for n, size in privacy.sizes([*segments.values()]).items()}
        sizes[BANK] = privacy.count(cohort[BANK])
        lines: dict[int, list[View]] = {}
        records: list[Any] = list(rows.assign(is_coarse=_coarse(rows, privacy)).itertuples())
        for row in records:
            figure = _figure(row, privacy)
            if row.segment == BANK:  # each outcome's rows start with the bank's
                bank = figure
            cell = _cell(row, figure, bank)
            if row.clients < cohort[row.segment]:
                cell["known"] = privacy.count(row.clients, is_coarse=True).text
            lines.setdefault(row.segment, []).append(cell)
            if cell["differs"]:
                sentence = (
                    f"{_title(row)}: {figure.words} for segment {row.segment} of "
                    f"{month_name(then.month)}, “{segments[row.segment].name}”, against "
                    f"{bank.words} for the bank."
                )
                findings.append((row.p_value, sentence, (row.source, row.outcome)))
        cohorts.append(
            {
                "month": month_name(then.month),
                "months_ago": records[0].months_ago,
                "window": rows["window"].max() if rows["window"].count() else None,
                "titles": [_title(row) for row in records if row.segment == BANK],
                "lines": [
                    (segments.get(n), sizes[n].text, lines[n])
                    for n in sorted(lines, key=lambda n: n == BANK)
                ],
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


def _coarse(rows: pd.DataFrame, privacy: Privacy) -> pd.Series:
    """Whether a share, or a sum or difference of one outcome's shares, is of a few clients."""
    shares = rows[rows["unit"] == "share"]
    # Most who have left are also no longer segmented, so the two make one table.
    tables = shares["outcome"].where(shares["source"] == "client_table", "")
    is_coarse = pd.Series(False, rows.index)
    for name, table in shares.groupby(tables):
        marked = (table["value"] * table["clients"]).fillna(table["clients"].clip(upper=1))
        own = marked.groupby(table["segment"])
        rest = table["clients"] - own.transform("sum") if name else own.max() - own.min()
        is_coarse[table.index] = privacy.any_small([*marked, *(table["clients"] - marked), *rest])
    return is_coarse


def _figure(row: Any, privacy: Privacy) -> Figure:
    if row.unit == "share" and pd.notna(row.value):
        return privacy.share(round(row.value, 9), row.clients, row.is_coarse, decimals=1)
    return Figure(_text(row.value, row.unit), row.value)


def _cell(row: Any, figure: Figure, bank: Figure) -> View:
    cell = {"value": figure.text, "interval": "", "lift": "", "known": "", "differs": ""}
    if pd.notna(row.differs) and figure.text != DASH:
        cell["differs"] = row.differs
    if figure.is_bound:
        return cell
    low, high, lift, about = row.low, row.high, row.lift, ABOUT * (ABOUT in figure.text + bank.text)
    if row.is_coarse:
        # The exact interval and lift would undo the rounding.
        marked = round(figure.value * row.clients)
        _, low, high, _ = estimates.share(marked, row.clients, marked, row.clients)
        lift = None if pd.isna(lift) or bank.is_bound else figure.value / bank.value
    if pd.notna(low):
        cell["interval"] = f"{_text(low, row.unit)} to {_text(high, row.unit)}"
    return cell | {"lift": about + fixed(lift, 1 if about else 2) if pd.notna(lift) else ""}


def _text(value: float, unit: str) -> str:
    if pd.isna(value):
        return DASH
    if unit == "change":
        return f"{value:+z,.1%}".replace("-", MINUS)
    return percent(round(value, 9), 1) if unit == "share" else rounded(value)
