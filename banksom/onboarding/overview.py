"""`banksom check`: what a run would see, as text."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import pyarrow.parquet as pq
from rich.console import Console
from rich.table import Table
from rich.text import Text

from banksom.catalogue import Feature
from banksom.catalogue.categories import POOLED, category_key
from banksom.catalogue.features import category_features, category_of
from banksom.errors import BanksomError
from banksom.features.categories import Categories
from banksom.features.eligibility import count_eligible, describe_rule
from banksom.features.partials import Partials
from banksom.features.windows import require_window
from banksom.gates import judge
from banksom.io.database import Database, connect
from banksom.io.reading.formats import open_table
from banksom.ledger import Ledger, load_client_table, mapping
from banksom.ledger.delivery import missing_days
from banksom.ledger.findings import limits
from banksom.ledger.gate import count_rows, measure_ledger
from banksom.ledger.storage import view_without_ids
from banksom.months import Month
from banksom.onboarding.categories import sensitive
from banksom.onboarding.thresholds import sample_partials
from banksom.settings import Settings
from banksom.settings.features import Eligibility
from banksom.workspace import Workspace

CODES_SHOWN = 20
CATEGORIES_SHOWN = 10
INPUT_WORDS = {
    "credits": "credits",
    "type": "types",
    "balance": "balances",
    "quality_banking": "quality_banking in a client table",
}


def overview(
    settings: Settings, workspace: Workspace, ledger: Ledger, as_of: Month
) -> Iterator[str]:
    """Each section as soon as it is ready."""
    yield _rows(settings, ledger, as_of)
    if as_of >= ledger.months[0]:
        with (
            sample_partials(settings, workspace, ledger, as_of) as partials,
            connect(settings.resources, workspace.scratch) as db,
        ):
            yield _months(db, ledger, partials, as_of.window(settings.longest_window))
            yield _types(db, settings, ledger, as_of)
            yield _unmatched(db, settings, workspace, ledger, as_of)
            of_categories = []
            window = as_of.window(settings.features.horizons[-1])
            if "category" in ledger.inputs(as_of) and partials.files(window, 0):
                sample = replace(partials, buckets=1)
                of_categories = Categories(
                    db, settings.features.catalogue, sample, window, ()
                ).features
                yield _categories(db, settings, of_categories)
            yield _absent_features(settings, workspace, ledger, as_of, of_categories)
            if partials.files(as_of.window(settings.eligibility.months), 0):
                yield _eligibility(db, settings.eligibility, partials, as_of)


def delivery_faults(
    settings: Settings, workspace: Workspace, ledger: Ledger, as_of: Month
) -> list[str]:
    """Why a run would stop before it builds anything."""
    faults = []
    try:
        require_window(settings, ledger, as_of)
    except BanksomError as error:
        faults.append(f"A run would stop. {error}")
    table = measure_ledger(settings, ledger, as_of, workspace.scratch)
    # Great Expectations takes seconds to load, and is only needed to word a fault.
    if any(table[measure].max() > most for measure, most in limits().items()):
        faults.append("A run would stop at the ledger gate.")
        faults += [str(verdict) for verdict in judge("ledger", table) if not verdict.success]
    return faults


def _rows(settings: Settings, ledger: Ledger, as_of: Month) -> str:
    rows = count_rows(ledger, as_of)
    source = settings.source
    place = source.table or (
        "source.query" if source.query else f"{len(ledger.extracts):,} file(s)"
    )
    lines = [
        f"As of {as_of}: {rows['read']:,} rows read from {place}, {rows['used']:,} used.",
        *(f"  {count:,} excluded: {reason}" for reason, count in rows["excluded"].items()),
    ]
    if unheld := ledger.unheld.get(as_of):
        lines.append(
            f"{unheld.accounts:,} of the month's {unheld.among:,} accounts have no holder."
        )
        lines.append("Below, a joint account's rows count once for each holder.")
    if not settings.source.timezone and any(e.style.dates.is_universal for e in ledger.extracts):
        lines.append("The times are in UTC. If the bank's days are not, set source.timezone.")
    return "\n".join(lines)


def _months(db: Database, ledger: Ledger, partials: Partials, window: list[Month]) -> str:
    as_of, rows, breaks = window[-1], [], {}
    if partials.folders and "balance" in ledger.inputs(as_of):
        db.view("partials", partials.files(partials.folders, 0))
        breaks = dict(db.frame("onboarding/breaks").to_numpy().tolist())
    # Not every month since the first, which one row with a wrong year would make hundreds.
    for month in sorted({*ledger.months, *window}):
        if not ledger.months[0] <= month <= as_of:
            continue
        ledger.open_rows(db, month, 0)
        clients = int(db.frame("onboarding/clients")["count_clients"].item()) * ledger.buckets
        broken = breaks[month.index] * ledger.buckets if month.index in breaks else ""
        rows.append([month, ledger.count_rows(month), clients, broken, _gaps(ledger, month)])
    lines = [_table(["Month", "Rows", "Clients", "Balance breaks", "Missing days"], rows)]
    if any(breaks.values()):
        lines.append("A break is a balance that is not the one before it plus the row's amount.")
    if ledger.buckets > 1:
        lines.append(f"Clients and breaks are scaled up from 1 in {ledger.buckets} clients.")
    return "\n".join(lines)


def _gaps(ledger: Ledger, month: Month) -> str:
    if month not in ledger.parts:
        return "the whole month is missing"
    runs = missing_days(ledger, month)
    if sum(map(len, runs)) <= 3:
        return ", ".join(f"{month}-{day:02}" for run in runs for day in run)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _types(db: Database, settings: Settings, ledger: Ledger, as_of: Month) -> str:
    window = as_of.window(settings.longest_window)
    view_without_ids(db, "stored", [file for month in window for file in ledger.files(month)])
    rows = db.frame("onboarding/types").to_numpy().tolist()
    title = f"Value by type, {max(window[0], ledger.months[0])} to {as_of}"
    return f"{title}\n{_table(['Type', 'Rows', 'Money in', 'Money out'], rows)}"


def _unmatched(
    db: Database, settings: Settings, workspace: Workspace, ledger: Ledger, as_of: Month
) -> str:
    source = settings.source
    if not any("type" in extract.columns for extract in ledger.extracts) and not source.type_rules:
        return "There is no type column and no rule, so every row is `other`."
    known = mapping.column_names(source)
    # Columns that rules search for words are free text, which may name people.
    names = list(dict.fromkeys(name for rule in source.type_rules for name in rule.when))
    names = names if source.type_rules else [known["type"]]
    counts: Counter[tuple[str, ...]] = Counter()
    for extract in ledger.extracts:
        if all(t.typed == t.rows for index, t in extract.tallies.items() if index <= as_of.index):
            continue
        with open_table(
            db, extract.path, source, expected=[*known.values()], scratch=workspace.scratch
        ) as table:
            mapping.define_mapped(
                db, table, source, mapping.find_fields(table, source), extract.style
            )
            columns = [table.find(name) for name in names]
            codes = ["''" if c is None else f"coalesce({table.text(c)}, '')" for c in columns]
            found = db.connection.execute(f"""
                select {"".join(f"{code}, " for code in codes)} count(*) as count_rows from mapped
                where problem is null and type is null and booked_at < '{(as_of + 1).first_day}'
                group by all order by count_rows desc limit {100 * CODES_SHOWN}
            """).fetchall()
        counts.update({tuple(codes): count for *codes, count in found})
    if not counts:
        return "Every row has a type."
    title = f"{counts.total():,} rows match no rule or type, and count as `other`"
    commonest = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:CODES_SHOWN]
    rows = [[*(code or "(empty)" for code in codes), count] for codes, count in commonest]
    more = f"\n  and {len(counts) - CODES_SHOWN:,} more" if len(counts) > CODES_SHOWN else ""
    return f"{title}\n{_table([*names, 'Rows'], rows)}{more}"


def _categories(db: Database, settings: Settings, features: list[Feature]) -> str:
    """Needs the view `spending`, which `Categories` defines."""
    use: Counter[str] = Counter()
    for words, count in db.frame("features/category_use").to_numpy().tolist():
        use[category_key(words)] += count
    del use[""]
    excluding = settings.features.catalogue.excluding
    kept = {category_of(feature.name) for feature in features} - {POOLED}
    excluded = {key for key in use if all(excluding(f.name) for f in category_features(key, key))}
    states = dict.fromkeys(use, "pooled") | dict.fromkeys(excluded, "excluded")
    states |= {key: "" for key in use if key in kept}
    counts = Counter(states.values())
    rows = [[key, count, states[key]] for key, count in use.most_common(CATEGORIES_SHOWN)]
    lines = [
        f"{len(use):,} spending categories: {counts['']} with features, {counts['pooled']:,} "
        f"pooled in `{POOLED}`, {counts['excluded']:,} excluded. The commonest:",
        _table(["Category", "Client months", ""], rows),
    ]
    if found := sensitive(use.keys() - excluded):
        named = ", ".join(f"{key} ({topic})" for key, topic in found.items())
        lines.append(textwrap.fill(f"Perhaps sensitive, and not in features.exclude: {named}", 100))
    return "\n".join(lines)


def _absent_features(
    settings: Settings,
    workspace: Workspace,
    ledger: Ledger,
    as_of: Month,
    of_categories: list[Feature],
) -> str:
    inputs = set(ledger.inputs(as_of))
    clients = workspace.scratch / "checked-clients.parquet"
    if load_client_table(settings, ledger.client_file, as_of, clients, workspace.scratch):
        inputs.update({"quality_banking"} & {*pq.read_schema(clients).names})
        clients.unlink()
    catalogue = settings.features.catalogue.adding(of_categories)
    absent = catalogue.absent(inputs)
    lines = [f"{len(catalogue.available(inputs))} of {len(catalogue)} features can be made."]
    for need, words in INPUT_WORDS.items():
        if names := [name for name, lacking in absent.items() if lacking[:1] == [need]]:
            text = f"Absent without {words}: {', '.join(names)}"
            lines.append(textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="    "))
    return "\n".join(lines)


def _eligibility(db: Database, rule: Eligibility, partials: Partials, as_of: Month) -> str:
    spans = dict.fromkeys(
        [
            (rule.months, rule.months_to_pass),
            (rule.months, rule.months),
            (rule.months, rule.months - rule.months // 6),
            *((months, months) for months in (12, 6, 3) if months <= len(partials.folders)),
        ]
    )
    inflows = sorted(
        {rule.min_inflow, Eligibility().min_inflow, rule.min_inflow / 2, 0}, reverse=True
    )
    debits = sorted({rule.min_debits, 5, 4, 3, 2, 1, 0}, reverse=True)
    lines = list(product(spans, inflows))
    grid = [
        Eligibility(months=months, min_months=needed, min_inflow=inflow, min_debits=count)
        for (months, needed), inflow in lines
        for count in debits
    ]
    own, *counts = count_eligible(db, partials, as_of, [rule, *grid])
    rows = [
        [months, needed, f"{inflow:,.10g}", *counts[i * len(debits) : (i + 1) * len(debits)]]
        for i, ((months, needed), inflow) in enumerate(lines)
    ]
    about = "About " if partials.buckets > 1 else ""
    verdict = "" if own else " A run would stop: choose from the table."
    header = ["months", "min_months", "min_inflow", f"min_debits = {debits[0]}", *debits[1:]]
    return (
        f"{about}{own:,} clients are eligible with {describe_rule(rule)}.{verdict}\n"
        f"Under other thresholds:\n{_table([*map(str, header)], rows)}"
    )


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Numbers to the right and text to the left, which cannot steer the terminal."""

    def as_text(cell: object) -> Text:
        text = f"{cell:,.0f}" if isinstance(cell, int | float) else str(cell)
        return Text("".join(char if char.isprintable() else "?" for char in text[:60]))

    table = Table(box=None, padding=(0, 0, 0, 2))
    for number, name in enumerate(header):
        is_number = any(isinstance(row[number], int | float) for row in rows)
        table.add_column(as_text(name), justify="right" if is_number else "left")
    for row in rows:
        table.add_row(*map(as_text, row))
    console = Console(width=1000, color_system=None)
    with console.capture() as captured:
        console.print(table)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
