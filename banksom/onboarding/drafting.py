"""`banksom init`: from a bank's files to settings that run as written."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from banksom.catalogue.channels import EVENT_TYPES
from banksom.errors import BanksomError
from banksom.io.database import Database, connect
from banksom.io.reading.files import find_files
from banksom.io.reading.formats import open_table
from banksom.io.reading.layout import column_key
from banksom.io.reading.numbers import AmbiguousError
from banksom.io.reading.table import Table
from banksom.ledger import Ledger, ingest
from banksom.ledger.soundness import check_ids
from banksom.ledger.words import named
from banksom.onboarding.columns import Columns, guess_columns
from banksom.onboarding.draft import Block, Setting, render
from banksom.onboarding.rules import MAX_CODES, code_columns, guess_rules, native_type_column
from banksom.onboarding.signs import Signs, guess_signs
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


def draft_settings(
    listed: Sequence[Path], file_format: FileFormat, folder: Path, workspace: Workspace
) -> Draft:
    """`folder` is where the settings will be saved."""
    workspace.create()
    with connect(Resources(), workspace.scratch) as db:
        reader = _Reader(db, file_format, workspace.scratch)
        files, others = reader.sort_files(find_files(listed))
        with reader.open(max(files, key=lambda path: path.stat().st_size)) as table:
            columns = guess_columns(db, table, set.intersection(*files.values()))
        codes = reader.count_codes([*files], code_columns(columns))
    statuses = {name: codes.pop(name) for name in status_columns(codes)}
    columns.text = columns.text.drop(columns=[*statuses])
    signs = guess_signs(columns, codes)
    source = Block("source", _file_settings(listed, [*files], others, folder))
    source.settings += [
        Setting(*item) for item in file_format.model_dump(exclude_defaults=True).items()
    ]
    source.settings += signs.source
    mapped = Block("source.columns", columns.settings())
    blocks = [source, mapped, Block("source.direction", signs.direction)]
    if native := native_type_column(columns, codes):
        mapped.settings.append(Setting("type", native, _counted(codes[native])))
    else:
        if signs.column and len(codes[signs.column]) <= 3 and len(codes) > 1:
            del codes[signs.column]
        blocks += guess_rules(columns, codes)
    has_events = native and any(code.lower() in EVENT_TYPES for code in codes[native])
    for name, counts in statuses.items():
        blocks += ignore_rules(name, counts, native if has_events else None)
    return _try_out(blocks, columns, signs, folder, workspace)


def _try_out(
    blocks: list[Block], columns: Columns, signs: Signs, folder: Path, workspace: Workspace
) -> Draft:
    """Read the files with the draft, and add what that shows."""
    source, mapped = blocks[:2]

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
            note = f"many different rows share a value of {columns.names.get('transaction_id')}"
            mapped.settings = [line for line in mapped.settings if line.key != "transaction_id"]
            mapped.settings.append(Setting("transaction_id", "", note, is_sure=False))
            return _try_out(blocks, columns, signs, folder, workspace)
        source.settings += _found_in_files(parsed(), ledger)
        if whole_months(ledger, as_of):
            with sample_partials(parsed(), workspace, ledger, as_of) as partials:
                blocks[3:3] = suggest_thresholds(
                    db, ledger, partials, as_of, are_signs_confirmed=signs.is_confirmed
                )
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


def _file_settings(
    listed: Sequence[Path], files: list[Path], others: dict[Path, set[str]], folder: Path
) -> list[Setting]:
    """Folders and patterns are kept where they can be, so that next month's file is found."""

    def as_listed(path: Path) -> str:
        path = path.absolute()
        return printable(path.relative_to(folder) if path.is_relative_to(folder) else path)

    clients = next((path for path, keys in others.items() if "quality_banking" in keys), None)
    left_out = [printable(path.name) for path in others if path != clients]
    if left_out:
        note = f"left out, as cut off or with other columns: {', '.join(left_out[:10])}"
        parents = {path.parent for path in files}
        is_tidy = not any(path.is_relative_to(own) for path in others for own in parents)
        entries = sorted(parents) if is_tidy and all(path.is_dir() for path in listed) else files
        lines = [Setting("files", [*map(as_listed, entries)], note, is_sure=False)]
    else:
        lines = [Setting("files", [as_listed(p) for p in listed if p.absolute() != clients])]
    return lines + ([Setting("clients", as_listed(clients))] if clients else [])


def _counted(codes: Counter[str]) -> str:
    return ", ".join(f"{code or 'empty'} {count:,}" for code, count in codes.most_common())


@dataclass(frozen=True)
class _Reader:
    db: Database
    file_format: FileFormat
    scratch: Path

    def open(self, path: Path) -> AbstractContextManager[Table]:
        return open_table(self.db, path, self.file_format, scratch=self.scratch)

    def sort_files(self, paths: list[Path]) -> tuple[dict[Path, set[str]], dict[Path, set[str]]]:
        """The files of transactions and the others, each with the keys of its headers."""
        headers, cut_off = {}, set()
        for path in paths:
            with self.open(path) as table:
                headers[path] = table.header
                cut_off.update([path] if table.cut_off_at else [])

        def fields(path: Path) -> set[str]:
            roles = [("client_id", "account_id"), ("timestamp",), ("amount", "debit")]
            ranked = ([pair for role in r for pair in named(headers[path], role)] for r in roles)
            return {column_key(names[0][1]) for names in ranked if names}

        keys = {path: set(map(column_key, header)) for path, header in headers.items()}
        model = max(paths, key=lambda path: (len(fields(path)), path.stat().st_size))
        needed = fields(model) if len(fields(model)) == 3 else keys[model]
        files = {
            path: own
            for path, own in keys.items()
            if needed <= own and len(own & keys[model]) > len(keys[model]) / 2
        }
        files = {path: own for path, own in files.items() if path not in cut_off} or files
        return files, {path: own for path, own in keys.items() if path not in files}

    def count_codes(self, paths: list[Path], names: list[str]) -> dict[str, Counter[str]]:
        """The rows of each code in all the files, in its commonest case."""
        found: dict[str, Counter[str]] = {name: Counter() for name in names}
        for path in paths if names else ():
            with self.open(path) as table:
                cells = ", ".join(table.text(table.require(name, "")) for name in names)
                self.db.connection.view("cells").select(f"[{cells}] as codes").create_view(
                    "code_lists"
                )
                counts = self.db.frame("onboarding/codes", most=10 * MAX_CODES).to_numpy().tolist()
            for number, code, count in counts:
                if code != names[number]:  # a repeated header
                    found[names[number]][code] += count
        return {name: _ignoring_case(counts) for name, counts in found.items()}


def _ignoring_case(counts: Counter[str]) -> Counter[str]:
    commonest: dict[str, str] = {}
    merged: Counter[str] = Counter()
    for code, count in counts.most_common():
        merged[commonest.setdefault(code.lower(), code)] += count
    return merged
