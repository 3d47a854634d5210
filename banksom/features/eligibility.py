"""Who is segmented: the income and activity rule, its funnel, and rules that more would pass."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

from banksom.features.activity import Activity
from banksom.features.partials import Partials
from banksom.io.database import Database
from banksom.months import Month
from banksom.records import FunnelStep
from banksom.settings.features import Eligibility

SUGGESTIONS_SHOWN = 5


def view_statuses(db: Database, activity: Activity, rule: Eligibility) -> None:
    """Define the view `statuses`."""
    db.connection.register("months_passed", activity.under(rule))
    db.views("features/statuses")


def funnel(rule: Eligibility, clients: Counter[tuple[str, str | None]]) -> list[FunnelStep]:
    """How many clients are left after each test, from their number by status and kind."""
    span = f"{rule.months_to_pass} of the last {rule.months} months"
    tests = {
        "too_few_months": f"Active in {span}",
        "low_inflow": f"and credits of at least {rule.min_inflow:,.10g} in each",
        "few_debits": f"and at least {rule.min_debits} debit(s) in each",
    }
    left = clients.total()
    steps = [FunnelStep("Clients in the window", left)]
    for status, words in tests.items():
        joiners, leavers = clients[status, "joiner"], clients[status, "leaver"]
        left -= joiners + leavers + clients[status, "other"]
        steps.append(FunnelStep(words, left, joiners, leavers))
    return steps


def count_eligible(
    db: Database, partials: Partials, as_of: Month, rules: Sequence[Eligibility]
) -> list[int]:
    """Exact for a bank that fits one bucket; else scaled up from one, which is a random sample."""
    activity, counts = Activity(partials, 0, as_of.window(max(rule.months for rule in rules))), []
    for rule in rules:
        view_statuses(db, activity, rule)
        counts.append(len(db.connection.view("statuses").filter("status = 'eligible'")))
    return [count * partials.buckets for count in counts]


def suggest_rules(
    db: Database, partials: Partials, as_of: Month, rule: Eligibility
) -> list[tuple[Eligibility, int]]:
    """Looser rules with their counts: each is the mildest change that lets clearly more pass."""
    spans = sorted({rule.months, min(rule.months, 6), min(rule.months, 3)}, reverse=True)
    inflows = dict.fromkeys([rule.min_inflow, rule.min_inflow / 4, rule.min_inflow / 20, 0])
    debits = sorted({min(rule.min_debits, n) for n in (rule.min_debits, 3, 1, 0)}, reverse=True)
    steps = [list(enumerate(options)) for options in (spans, inflows, debits)]
    # A rule that asks for no debit or no inflow at all is the last resort.
    by_mildness = sorted(
        product(*steps),
        key=lambda choice: sum(step + 5 * (value == 0) for step, value in choice),
    )
    candidates = [
        Eligibility.model_validate(
            {"months": months, "min_inflow": inflow, "min_debits": min_debits}
            | ({"min_months": min(rule.min_months, months)} if rule.min_months else {})
        )
        for (_, months), (_, inflow), (_, min_debits) in by_mildness
    ]
    counts = count_eligible(db, partials, as_of, candidates)
    suggestions, to_beat = [], max(counts[0], max(counts) / 50)
    for candidate, count in zip(candidates, counts, strict=True):
        if count > 1.25 * to_beat:
            suggestions.append((candidate, count))
            to_beat = count
    selective = [(r, count) for r, count in suggestions if r.min_inflow and r.min_debits]
    return (selective or suggestions)[-SUGGESTIONS_SHOWN:]


def describe_rule(rule: Eligibility) -> str:
    """The rule as its lines in banksom.toml."""
    values = rule.model_dump(exclude_none=True)
    return ", ".join(f"{key} = {value:.10g}" for key, value in values.items())
