"""`banksom init`: from a bank's files to settings that run as written."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from banksom.catalogue.channels import EVENT_TYPES
from banksom.errors import BanksomError
from banksom.io.database import connect
from banksom.io.reading.layout import column_key
from banksom.io.reading.numbers import AmbiguousError
from banksom.ledger import Ledger, ingest
from banksom.ledger.fetching import SourceFile, transaction_files
from banksom.ledger.soundness import check_ids
from banksom.ledger.words import named
from banksom.onboarding.categories import category_columns, exclusions
from banksom.onboarding.columns import Columns, guess_columns
from banksom.onboarding.draft import Block, Setting, render
from banksom.onboarding.files import FIELDS, Files
from banksom.onboarding.remote import table_as_files
from banksom.onboarding.rules import code_columns, guess_rules, native_type_column, untyped_column
from banksom.onboarding.signs import guess_signs
from banksom.onboarding.statuses import ignore_rules, status_columns
from banksom.onboarding.thresholds import sample_partials, suggest_thresholds, whole_months
from banksom.paths import printable
from banksom.settings import Settings
from banksom.settings.resources import Resources
from banksom.settings.source import FileFormat
from banksom.workspace import Workspace

# More shared ids than a few wrong rows would make.
IDS_NOT_UNIQUE = 20


@dataclass(frozen=True)
class Draft:
    text: str
    settings: Settings
    ledger: Ledger | None
    fault: str = ""
    """Why the files could not be read with these settings."""


@dataclass(frozen=True)
class _Mapping:
    """What the files' headers and codes suggest, before any row is stored."""

    columns: Columns
    source: list[Setting]
    blocks: list[Block]
    """The columns, the direction and the rules."""
    exclusions: list[Setting]
    are_signs_confirmed: bool
    hints: list[Block] = field(default_factory=list)
    """Written as comments."""

    @property
    def headers(self) -> set[str]:
        """Those that it uses."""
        mapped, direction, *rules = self.blocks
        lines = [line for line in mapped.settings + direction.settings[:1] if line.is_active]
        tested = (rule.settings[1].value for rule in rules if rule.is_active)
        return {line.value for line in lines if line.value}.union(*tested)


def draft_settings(
    listed: Sequence[Path | str], file_format: FileFormat, folder: Path, workspace: Workspace
) -> Draft:
    """`folder` is where the settings will be saved."""
    with workspace.locked():
        settings = Settings.model_validate({"source": {"files": listed}})
        found = transaction_files(settings, workspace)
        files, used, mapping = _study(found, file_format, workspace)
        formats = [Setting(*item) for item in file_format.model_dump(exclude_defaults=True).items()]
        lines = files.settings(settings.source.files, used, folder) + formats + mapping.source
        if "account_id" not in mapping.columns.names:
            mapping.hints.extend(files.holders(used, mapping.columns.names["client_id"], folder))
        return _try_out(Block("source", lines), mapping, folder, workspace)


def draft_for_table(place: dict[str, str], folder: Path, workspace: Workspace) -> Draft:
    """`place` has the settings `database`, and `table` or `query`."""
    with workspace.locked():
        *_, mapping = _study(table_as_files(place, folder, workspace), FileFormat(), workspace)
        lines = [Setting(*item) for item in place.items()] + mapping.source
        return _try_out(Block("source", lines), mapping, folder, workspace)


def _study(
    found: list[SourceFile], file_format: FileFormat, workspace: Workspace
) -> tuple[Files, list[Path], _Mapping]:
    with connect(Resources(), workspace.scratch) as db:
        files = Files(db, file_format, workspace.scratch, {file.path: file for file in found})
        used = files.find_alike([*files.found])
        mapping = _guess_mapping(files, used)
        # A table of loans has a client, a date and an amount too, so those alone prove nothing.
        more = [path for path in files.having([*mapping.headers]) if path not in used]
        if more and len(mapping.headers) > len(FIELDS):
            used += more
            mapping = _guess_mapping(files, used)
    return files, used, mapping


def _guess_mapping(files: Files, used: list[Path]) -> _Mapping:
    shared = set.intersection(*(files.keys[path] for path in used))
    with files.open(used[0]) as table:
        columns = guess_columns(files.db, table, shared)
    categories = category_columns(columns)
    codes = files.count_codes(used, list(dict.fromkeys(code_columns(columns) + categories)))
    others = {name: counts for name, counts in codes.items() if name not in categories}
    statuses = {name: codes.pop(name) for name in status_columns(others)}
    columns.text = columns.text.drop(columns=[*statuses])
    signs = guess_signs(columns, codes, categories)
    # What was bought is no type: conference fees are not the bank's.
    kinds = {name: counts for name, counts in codes.items() if name not in categories}
    columns.text = columns.text.drop(columns=categories[1:])
    if categories:
        columns.names["category"] = categories[0]
        if categories[1:] or not named(categories, "category"):
            rivals = f"or {', '.join(categories[1:4])}" if categories[1:] else ""
            columns.doubts["category"] = rivals or "chosen by its contents"
    rules = []
    if not (native := native_type_column(columns, kinds)):
        if signs.column in kinds and len(kinds[signs.column]) <= 3 and len(kinds) > 1:
            del kinds[signs.column]
        rules = guess_rules(columns, kinds)
        if not categories and (name := untyped_column(columns, kinds)):
            columns.names["category"] = name
            columns.doubts["category"] = "no spending categories, so these codes stand in"
    has_events = native and any(code.lower() in EVENT_TYPES for code in codes[native])
    for name, counts in statuses.items():
        rules += ignore_rules(name, counts, native if has_events else None)
    mapped = Block("source.columns", columns.settings())
    if native:
        mapped.settings.append(Setting("type", native))
    if "category" not in columns.names:
        for _, name in named([n for n in table.header if column_key(n) not in shared], "category"):
            lacking = next(path for path in used if column_key(name) not in files.keys[path])
            note = f"first give {printable(lacking.name)} and the other files this column"
            mapped.settings.append(Setting("category", name, note, False, is_active=False))
    excluded = exclusions(codes.get(columns.names.get("category", ""), Counter()))
    blocks = [mapped, Block("source.direction", signs.direction), *rules]
    return _Mapping(columns, signs.source, blocks, excluded, signs.is_confirmed)


def _try_out(source: Block, mapping: _Mapping, folder: Path, workspace: Workspace) -> Draft:
    """Read the files with the draft, and add what that shows."""
    mapped, direction, *rules = mapping.blocks
    features = Block("features", [*mapping.exclusions])
    model = Block("model", [Setting("k", "auto", "or the number of segments that you want")])
    blocks = [source, mapped, direction, features, model, *mapping.hints, *rules]

    def parsed() -> Settings:
        return Settings.model_validate(tomllib.loads(render(blocks)), context={"folder": folder})

    ledger = None
    while ledger is None:
        try:
            ledger = ingest(parsed(), workspace)
        except AmbiguousError as error:
            note = f"the files do not say; it may be {' or '.join(map(repr, error.choices[1:]))}"
            source.settings.append(Setting(error.setting, error.choices[0], note, is_sure=False))
        except BanksomError as error:
            return Draft(render(blocks), parsed(), None, str(error))
    as_of = max(ledger.last_complete_month(), ledger.months[0])
    with connect(Resources(), workspace.scratch) as db:
        if any(f.value >= IDS_NOT_UNIQUE for f in check_ids(db, ledger, as_of, workspace.scratch)):
            name = mapping.columns.names.get("transaction_id")
            note = f"many different rows share a value of {name}"
            mapped.settings = [line for line in mapped.settings if line.key != "transaction_id"]
            mapped.settings.append(Setting("transaction_id", "", note, is_sure=False))
            return _try_out(source, mapping, folder, workspace)
        source.settings += _found_in_files(parsed(), ledger)
        if whole_months(ledger, as_of):
            with sample_partials(parsed(), workspace, ledger, as_of) as partials:
                eligibility, features.settings[:0] = suggest_thresholds(
                    db, ledger, partials, as_of, are_signs_confirmed=mapping.are_signs_confirmed
                )
            blocks.insert(3, eligibility)
    return Draft(render(blocks), parsed(), ledger)


def _found_in_files(settings: Settings, ledger: Ledger) -> list[Setting]:
    lines = []
    styles = [extract.style.dates for extract in ledger.extracts]
    formats = {form for dates in styles for form in dates.formats}
    if len(formats) == 1 and not settings.source.date_format:
        lines.append(Setting("date_format", formats.pop()))
    if any(dates.is_universal for dates in styles) and not settings.source.timezone:
        note = "the times are in UTC; name the bank's own zone, such as Africa/Johannesburg"
        lines.append(Setting("timezone", "UTC", note, is_sure=False))
    currencies: Counter[str] = Counter()
    for month in ledger.months:
        currencies.update(dict.fromkeys(ledger.tally(month).currencies, ledger.count_rows(month)))
    if len(currencies) > 1:
        note = f"there are rows in {', '.join(currencies)}; this leaves out the other currencies"
        usual = currencies.most_common(1)[0][0]
        lines.append(Setting("currency", usual, note, is_sure=False, is_active=False))
    return lines
