"""The horizons, the scale of money and the eligibility rule that suit the data."""

import tempfile
from collections.abc import Callable, Iterator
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
from banksom.settings.features import DEFAULT_MIN_INFLOW, Eligibility, Features
from banksom.workspace import Workspace

ENOUGH = 0.5
"""The share of the as-of month's clients that a suggested rule lets through."""
MOST_SHUT_OUT = {"min_inflow": 0.05, "min_debits": 1 / 3}
"""Of the clients who would pass with any credit, or with one debit."""
RAND_A_MONTH = 10_000
"""The middle income that the default thresholds suit."""
ANY_CREDIT = 0.0001

Count = Callable[[list[Eligibility]], list[int]]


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
) -> tuple[Block, list[Setting]]:
    """The eligibility, and lines for [features]."""

    def count(rules: list[Eligibility]) -> list[int]:
        return count_eligible(db, partials, as_of, rules)

    available = whole_months(ledger, as_of)
    horizons = [months for months in Features().horizons if months <= available] or [available]
    db.view("partials", partials.files(as_of.window(horizons[-1]), 0))
    typical = db.frame("onboarding/typical_month").iloc[0]
    size = max(typical["middle_inflow"], typical["middle_outflow"])
    scale = _money_scale(size)
    default = Eligibility(months=horizons[-1], min_inflow=round(DEFAULT_MIN_INFLOW * scale))
    [active] = count([Eligibility(months=1, min_inflow=0, min_debits=0)])
    rule = _activity_rule(count, horizons, int(typical["debits"]), typical["middle_inflow"], active)
    if rule.min_inflow:
        rule = _with_inflow(count, rule, default.min_inflow)
    about = "about " if partials.buckets > 1 else ""
    passing = f"{about}{count([rule])[0]:,} of {active:,} active clients pass"
    lines = _lines(rule, Eligibility(months=horizons[-1]))
    lacks_inflow = not typical["middle_inflow"] or typical["money_in"] < typical["money_out"] / 2
    if lacks_inflow and not are_signs_confirmed and rule.min_inflow < default.min_inflow:
        lowered = f"{rule.min_inflow:.0f}"
        note = f"little or no money comes in: look at the signs, and if right set {lowered}"
        lines["min_inflow"] = Setting("min_inflow", round(default.min_inflow), note, is_sure=False)
        passing += f" if min_inflow is {lowered}"
    features = []
    if tuple(horizons) != Features().horizons:
        note = f"the files have {available} whole month(s) in a row"
        features.append(Setting("horizons", horizons, note))
    if scale != 1:
        note = f"the middle client moves about {float(f'{size:.2g}'):,.10g} a month"
        features.append(Setting("money_scale", int(scale) if scale > 1 else scale, note))
    comment = f"As of {as_of}, {passing}. `banksom check` shows other thresholds."
    return Block("eligibility", [*lines.values()], comment), features


def _money_scale(monthly: float) -> float:
    ratio = monthly / RAND_A_MONTH
    return 1 if not ratio or 0.5 <= ratio < 2 else _round_down(min(max(ratio, 0.001), 1e6))


def _activity_rule(
    count: Count, horizons: list[int], usual_debits: int, middle_inflow: float, active: int
) -> Eligibility:
    """The strictest that enough clients meet. It asks for any credit at all, or for none."""
    debits = min(Eligibility().min_debits, max(usual_debits, 1))
    inflow = ANY_CREDIT if middle_inflow else 0
    levels = [(inflow, debits), (inflow, max(debits // 2, 1)), (inflow, 1), (0, 1), (0, 0)]
    rules = [Eligibility(months=horizons[-1], min_inflow=inflow)]
    rules += [
        Eligibility(months=months, min_months=needed, min_inflow=money, min_debits=least)
        for money, least in levels
        for months in reversed(horizons)
        for needed in (None, months - months // 6)
    ]
    milder = [rule.model_copy(update={"min_debits": min(rule.min_debits, 1)}) for rule in rules]
    counts = count(rules)
    wanted = min(ENOUGH * active, max(counts))
    return next(
        rule
        for rule, passing, with_one_debit in zip(rules, counts, count(milder), strict=True)
        if passing >= max(wanted, (1 - MOST_SHUT_OUT["min_debits"]) * with_one_debit)
    )


def _with_inflow(count: Count, rule: Eligibility, most: float) -> Eligibility:
    """The highest round sum that shuts out few, so that low incomes such as students' stay in."""
    sums = [most]
    while sums[-1] > 1:
        sums.append(_round_down(sums[-1] * 0.9))
    rules = [rule.model_copy(update={"min_inflow": money}) for money in sums]
    with_any, *counts = count([rule, *rules])
    least = (1 - MOST_SHUT_OUT["min_inflow"]) * with_any
    return next(
        (r for r, passing in zip(rules, counts, strict=True) if passing >= least), rules[-1]
    )


def _lines(rule: Eligibility, default: Eligibility) -> dict[str, Setting]:
    """The rule is one decision, so it gets one mark, unless it is the default in rand."""
    values = {key: round(value) for key, value in rule.model_dump(exclude_none=True).items()}
    order = ("min_inflow", "min_debits", "min_months", "months")
    changed = [key for key in order if getattr(rule, key) != getattr(default, key)]
    lines = {key: Setting(key, value) for key, value in values.items()}
    for key in changed[:1]:
        note = "these thresholds are fitted to your clients' typical month"
        lines[key] = Setting(key, values[key], note, is_sure=False)
    return lines


def _round_down(number: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = floor(log10(number))
    return max(value for step in (1, 2, 5) if (value := float(f"{step}e{power}")) <= number)
