"""Horizons and an eligibility rule that the data can meet."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from math import floor, log10
from pathlib import Path

from banksom.features.eligibility import count_eligible
from banksom.features.partials import Partials, build_bucket
from banksom.io.database import Database
from banksom.ledger import Ledger
from banksom.ledger.delivery import missing_days
from banksom.months import Month
from banksom.onboarding.draft import Block, Setting
from banksom.settings import Settings
from banksom.settings.features import Eligibility, Features
from banksom.workspace import Workspace

ENOUGH = 0.5
"""The share of the as-of month's clients that a suggested rule lets through."""


@contextmanager
def sample_partials(
    settings: Settings, workspace: Workspace, ledger: Ledger, as_of: Month
) -> Iterator[Partials]:
    """The last year or window of the first bucket: all of a small bank, a sample of a large one."""
    months = as_of.window(max(settings.longest_window, Eligibility().months))
    with tempfile.TemporaryDirectory(dir=workspace.scratch) as root:
        folders = {month: Path(root, str(month)) for month in months if month in ledger.parts}
        partials = Partials(folders, ledger.buckets)
        build_bucket(settings, workspace, ledger, partials, 0)
        yield partials


def whole_months(ledger: Ledger, as_of: Month) -> int:
    """How many months in a row end with `as_of`, not counting one that the data starts late in."""
    months = list(takewhile(ledger.parts.__contains__, reversed(ledger.months[0].through(as_of))))
    if len(months) > 1 and any(
        gap[0] == 1 and len(gap) > 7 for gap in missing_days(ledger, months[-1])
    ):
        months.pop()
    return len(months)


def suggest_thresholds(
    db: Database, ledger: Ledger, partials: Partials, as_of: Month, *, are_signs_confirmed: bool
) -> list[Block]:
    available = whole_months(ledger, as_of)
    horizons = [months for months in Features().horizons if months <= available] or [available]
    db.view("partials", partials.files(as_of.window(horizons[-1]), 0))
    typical = db.frame("onboarding/typical_month").iloc[0]
    default = Eligibility()
    inflow = min(default.min_inflow, _round_down(typical["inflow"]))
    debits = min(default.min_debits, max(int(typical["debits"]), 1))
    levels = [(inflow, debits), (_round_down(inflow / 2), max(debits // 2, 1)), (0, 1), (0, 0)]
    rules = [Eligibility(months=horizons[-1])] + [
        Eligibility(months=months, min_months=needed, min_inflow=money, min_debits=count)
        for money, count in levels
        for months in reversed(horizons)
        for needed in (None, months - months // 6)
    ]
    everyone = Eligibility(months=1, min_inflow=0, min_debits=0)
    active, *counts = count_eligible(db, partials, as_of, [everyone, *rules])
    wanted = min(ENOUGH * active, max(counts))
    rule, count = next(pair for pair in zip(rules, counts, strict=True) if pair[1] >= wanted)
    about = "about " if partials.buckets > 1 else ""
    lines = {
        key: _setting(key, value, getattr(default, key))
        for key, value in rule.model_dump(exclude_none=True).items()
    }
    passing = f"{about}{count:,} of {active:,} active clients pass"
    lacks_inflow = not typical["middle_inflow"] or typical["money_in"] < typical["money_out"] / 2
    if lacks_inflow and not are_signs_confirmed and rule.min_inflow < default.min_inflow:
        lowered = f"{rule.min_inflow:.0f}"
        note = f"little or no money comes in: look at the signs, and if right set {lowered}"
        lines["min_inflow"] = Setting("min_inflow", round(default.min_inflow), note, is_sure=False)
        passing += f" if min_inflow is {lowered}"
    comment = f"As of {as_of}, {passing}. `banksom check` shows other thresholds."
    eligibility = Block("eligibility", [*lines.values()], comment)
    features = [
        Setting("horizons", horizons, f"the files have {available} whole month(s) in a row")
    ]
    # The features' money thresholds suit monthly incomes of some thousands.
    if (
        typical["middle_inflow"] > 0
        and abs(power := round(log10(typical["middle_inflow"] / 1e4))) > 1
    ):
        note = "fits the features' money thresholds to the size of your amounts"
        features.append(Setting("money_scale", 10 ** min(power, 6), note, False, is_active=False))
    return [eligibility, Block("features", features)]


def _setting(key: str, value: float, default: float | None) -> Setting:
    value = round(value)
    if key == "min_months":
        return Setting(key, value, "so that a quiet month does not rule a client out", False)
    if value == default:
        return Setting(key, value)
    return Setting(key, value, f"lowered from {default:g} to suit a typical month", False)


def _round_down(money: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    if money < 1:
        return 0
    unit = 10 ** floor(log10(money))
    return float(max(step * unit for step in (1, 2, 5) if step * unit <= money))
