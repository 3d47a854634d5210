"""The bank's suites at the ledger, features and labels gates."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from duckdb import DuckDBPyRelation
from pydantic import TypeAdapter

from banksom.gates import PLACES_SHOWN, require_passed, validator
from banksom.io.database import Database, connect
from banksom.ledger import Ledger, verify_month
from banksom.ledger.memos import Memos
from banksom.months import Month
from banksom.records import Gate, Verdict
from banksom.settings import Settings
from banksom.suites import batches
from banksom.suites.data_docs import write_data_docs
from banksom.suites.folder import FEATURES, LABELS, LEDGER, suite_files
from banksom.suites.judging import Judge, Outcome, TooLargeError, UnjudgedError
from banksom.suites.reading import Check, Suite, read_suite
from banksom.workspace.fingerprints import code_fingerprint

Outcomes = dict[Month, list[Outcome]]
"""For each batch, in the order of the suite's checks."""

_JSON = TypeAdapter(list[Outcome])


def rehearse_suites(settings: Settings) -> None:
    """Find the mistakes that need no data, by judging made-up rows."""
    for name, path in suite_files(settings).items():
        suite = read_suite(path)
        with _judging(settings, None) as (db, judge):
            batch = batches.made_up(db, settings, name, suite)
            suite.require_columns(batch.columns)
            for check in suite.checks:
                _require_comparable_set(suite, check, batch)
                try:
                    judge(check, batch)
                except UnjudgedError as error:
                    cause = "" if check.names_ids else f" ({str(error).splitlines()[0]})"
                    raise suite.fault(check, f"its kwargs do not suit the column{cause}.") from None


def pass_ledger_suite(
    settings: Settings, ledger: Ledger, as_of: Month, scratch: Path, results: Path | None = None
) -> dict[str, Gate]:
    """Each month of the window is a batch, and is judged once for its rows and this suite."""
    files = suite_files(settings)
    if FEATURES in files:
        suite = read_suite(files[FEATURES])
        columns = batches.feature_columns(settings, suite, ledger.inputs(as_of))
        suite.require_columns(columns, " The extracts lack what that feature is made from.")
    if LEDGER not in files:
        return {}
    suite, memos, outcomes = read_suite(files[LEDGER]), Memos(ledger, scratch), {}
    months = [month for month in as_of.window(settings.longest_window) if month in ledger.parts]
    with _judging(settings, scratch) as (db, judge):
        columns = batches.ledger_columns(db, ledger, months)
        if months:  # without any, the run stops with a better message
            suite.require_columns(columns, " The extracts give it no value.")
        code = code_fingerprint("suites/*.py", "sql/suites/*.sql"), version("great-expectations")
        for month in months:

            def write(folder: Path, month: Month = month) -> None:
                verify_month(ledger, month, None, scratch)
                batch = batches.ledger_month(db, ledger, month).select(*columns)
                (folder / "outcomes.json").write_bytes(_JSON.dump_json(_judge(suite, judge, batch)))

            key = (suite.sha256, ledger.checksum(month), columns, code)
            memo = memos.get(month, "suite", key, write) / "outcomes.json"
            outcomes[month] = _JSON.validate_json(memo.read_bytes())
    return _pass(suite, outcomes, as_of, results)


def pass_features_suite(
    settings: Settings, files: Mapping[int, Path], month: Month, scratch: Path, results: Path
) -> dict[str, Gate]:
    return _pass_files(settings, FEATURES, [*files.values()], month, scratch, results)


def pass_labels_suite(
    settings: Settings, file: Path, month: Month, scratch: Path, results: Path
) -> dict[str, Gate]:
    return _pass_files(settings, LABELS, [file], month, scratch, results)


def _pass_files(
    settings: Settings, name: str, files: list[Path], month: Month, scratch: Path, results: Path
) -> dict[str, Gate]:
    if not (path := suite_files(settings).get(name)):
        return {}
    suite = read_suite(path)
    with _judging(settings, scratch) as (db, judge):
        batch = batches.side_by_side(db, files)
        suite.require_columns(batch.columns)
        outcomes = {month: _judge(suite, judge, batch)}
    return _pass(suite, outcomes, month, results)


@contextmanager
def _judging(settings: Settings, scratch: Path | None) -> Iterator[tuple[Database, Judge]]:
    with connect(settings.resources, scratch) as db, validator() as validate:
        yield db, Judge(validate, settings.resources.memory_gb)


def _require_comparable_set(suite: Suite, check: Check, batch: DuckDBPyRelation) -> None:
    """No text equals a number, so a set of forbidden values would forbid nothing."""
    if values := check.kwargs.get("value_set"):
        is_text = batch.types[batch.columns.index(check.columns[0])].id == "varchar"
        if any(isinstance(value, str) != is_text for value in values if value is not None):
            quotes = "in quotes" if is_text else "as numbers, without quotes"
            raise suite.fault(check, f"write the values of value_set {quotes}.")


def _judge(suite: Suite, judge: Judge, batch: DuckDBPyRelation) -> list[Outcome]:
    outcomes = []
    for check in suite.checks:
        try:
            outcomes.append(judge(check, batch))
        except TooLargeError as error:
            raise suite.fault(check, str(error)) from None
        except UnjudgedError:
            raise suite.fault(check, "its kwargs do not suit the column's values.") from None
    return outcomes


def _pass(suite: Suite, outcomes: Outcomes, month: Month, results: Path | None) -> dict[str, Gate]:
    verdicts = [
        _verdict(check, {batch: each[index] for batch, each in outcomes.items()})
        for index, check in enumerate(suite.checks)
    ]
    name = suite.path.name
    require_passed(f"The {suite.path.stem} gate failed for {month} in your suite {name}", verdicts)
    if results:
        write_data_docs(suite, verdicts, month, results)
    return {name: Gate(True, verdicts, suite.sha256)}


def _verdict(check: Check, outcomes: dict[Month, Outcome]) -> Verdict:
    broken = {month: each for month, each in outcomes.items() if not each.success}
    findings = [f"{month} ({_finding(each)})" for month, each in broken.items()]
    if (more := len(findings) - PLACES_SHOWN) > 0:
        findings[PLACES_SHOWN:] = [f"and {more} more"]
    return Verdict(
        expectation=check.title,
        remedy=check.remedy,
        success=not broken,
        checked=sum(each.rows for each in outcomes.values()),
        failed=sum(each.unexpected or 0 for each in outcomes.values()),
        places=[str(month) for month in broken],
        severity=check.severity,
        finding=", ".join(findings),
    )


def _finding(outcome: Outcome) -> str:
    """A minimum, and even a mean of a few rows, is some client's value, so it is not given."""
    if outcome.unexpected is not None:
        return f"{outcome.unexpected:,} of {outcome.rows:,} rows"
    if outcome.distinct is not None:
        return f"{outcome.distinct:,} distinct values in {outcome.rows:,} rows"
    return f"{outcome.rows:,} rows as a whole"
