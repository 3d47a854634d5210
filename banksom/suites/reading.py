"""A suite's file, read an expectation at a time: Great Expectations drops those it cannot load."""

import hashlib
import json
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, time
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from duckdb import Expression

from banksom.errors import BanksomError
from banksom.paths import printable
from banksom.suites.conditions import parse_condition

KEYS = ("type", "expectation_type", "kwargs", "severity", "description", "meta", "notes", "id")
# They shape what Great Expectations reports, and we take nothing but counts from that.
UNUSED = ("result_format", "catch_exceptions", "batch_id", "rendered_content")
COLUMN_KEYS = ("column", "column_A", "column_B")
LIMITS = {"_between": ("min_value", "max_value"), "_match_regex": ("regex",)}
REFUSED = {
    "unexpected_rows": "it runs a query",
    "query": "it runs a query",
    "other_table": "it reads another table",
    "json_schema": "a schema can refer to files and addresses",
    "like_pattern": "it needs a database. Use expect_column_values_to_match_regex",
    "creasing": "the rows have no order",
}


@dataclass(frozen=True)
class Check:
    number: int
    kind: str
    kwargs: dict[str, Any]
    """As validated, without the row condition."""
    columns: list[str]
    condition: str
    condition_columns: list[str]
    filter: Expression | None
    severity: str
    description: str
    remedy: str

    @property
    def title(self) -> str:
        """Without the arguments, which may list clients."""
        columns = f" on {', '.join(self.columns)}" if self.columns else ""
        words = f" ({self.description})" if self.description else ""
        return f"expectation {self.number}, {self.kind}{columns}{words}"

    @property
    def reads(self) -> list[str]:
        return [*self.columns, *self.condition_columns]

    @property
    def names_ids(self) -> bool:
        return any(name.endswith("_id") for name in self.reads)


@dataclass(frozen=True)
class Suite:
    path: Path
    sha256: str
    checks: list[Check]

    def fault(self, check: Check, cause: str) -> BanksomError:
        return BanksomError(f"Mend {printable(self.path)}: {check.title}: {cause}")

    def require_columns(self, known: Collection[str], reason: str = "") -> None:
        for check in self.checks:
            for name in check.reads:
                if name not in known:
                    hint = reason or _nearest(name, known) or _listed(known)
                    raise self.fault(check, f"there is no column {name!r}.{hint}")


def read_suite(path: Path) -> Suite:
    mend = f"Mend {printable(path)}:"
    try:
        content = path.read_bytes()
        suite = json.loads(content, object_pairs_hook=_without_duplicate_keys)
    except OSError as error:
        raise BanksomError(f"Cannot read {printable(path)}: {error.strerror}.") from None
    except ValueError as error:
        raise BanksomError(f"{mend} it is not valid JSON in UTF-8: {error}.") from None
    entries = suite.get("expectations") if isinstance(suite, dict) else None
    if not entries or not isinstance(entries, list):
        raise BanksomError(
            f"{mend} it has no expectations. A suite looks like "
            '{"expectations": [{"type": "expect_...", "kwargs": {"column": "..."}}]}.'
        )
    checks = []
    for number, entry in enumerate(entries, start=1):
        try:
            checks.append(_check(number, entry, suite.get("suite_parameters") or {}))
        except (ValueError, TypeError) as error:
            raise BanksomError(f"{mend} expectation {number}: {error}") from None
    return Suite(path, hashlib.sha256(content).hexdigest(), checks)


def _without_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    if twice := [key for key in keys if keys.count(key) > 1]:
        raise ValueError(f"the key {twice[0]!r} is given twice")
    return dict(pairs)


def _check(number: int, entry: Any, parameters: dict[str, Any]) -> Check:
    from great_expectations.execution_engine.pandas_execution_engine import PandasExecutionEngine

    if not isinstance(entry, dict) or not isinstance(entry.get("kwargs", {}), dict):
        raise ValueError('it must look like {"type": "expect_...", "kwargs": {...}}.')
    kind = str(entry.get("type", entry.get("expectation_type", "")))
    if unknown := [key for key in entry if key not in KEYS + UNUSED]:
        hint = _nearest(unknown[0], KEYS) or ' Arguments go inside "kwargs".'
        raise ValueError(f"unknown key {unknown[0]!r}.{hint}")
    given = {key: entry[key] for key in ("severity", "description", "meta") if entry.get(key)}
    for key, value in entry.get("kwargs", {}).items():
        if isinstance(value, dict) and "$PARAMETER" in value:
            if value["$PARAMETER"] not in parameters:
                raise ValueError(f'the $PARAMETER of {key} is not among the "suite_parameters".')
            value = parameters[value["$PARAMETER"]]
        if key not in UNUSED:
            given[key] = value
    if "severity" in given:
        given["severity"] = str(given["severity"]).lower()
    expectation = _expectation(kind, given)

    condition: Any = getattr(expectation, "row_condition", None) or ""
    if hasattr(condition, "pass_through_filter"):
        condition = condition.pass_through_filter
    elif condition:
        condition = PandasExecutionEngine().condition_to_filter_clause(condition)
    rows, condition_columns = parse_condition(condition) if condition else (None, [])
    others = {"severity", "description", "meta", "notes", "id", "row_condition", "condition_parser"}
    kwargs = {key: getattr(expectation, key) for key in given if key not in others}
    for ending, limits in LIMITS.items():
        has_limit = any(kwargs.get(key) is not None for key in (*limits, "quantile_ranges"))
        if kind.endswith(ending) and not has_limit:
            raise ValueError(f"{kind} cannot fail without {' or '.join(limits)}.")
    if kwargs.get("column") == "timestamp":
        kwargs |= _as_times(kwargs)
    columns = [kwargs[key] for key in COLUMN_KEYS if key in kwargs]
    if not kind.startswith("expect_table_"):
        columns += kwargs.get("column_list", [])
    return Check(
        number=number,
        kind=kind,
        kwargs=kwargs,
        columns=list(dict.fromkeys(columns)),
        condition=condition,
        condition_columns=condition_columns,
        filter=rows,
        severity=expectation.severity.value,
        description=" ".join((expectation.description or "").split()),
        remedy=" ".join(str((expectation.meta or {}).get("remedy", "")).split()),
    )


def _expectation(kind: str, arguments: dict[str, Any]) -> Any:
    from great_expectations.expectations import registry

    kinds = registry.list_registered_expectation_implementations()
    if kind not in kinds:
        raise ValueError(f"unknown type {kind!r}.{_nearest(kind, kinds)}")
    for part, reason in REFUSED.items():
        if part in kind:
            raise ValueError(f"{kind} is refused, because {reason}.")
    build = registry.get_expectation_impl(kind)
    if unknown := [key for key in arguments if key not in build.__fields__]:
        hint = _nearest(unknown[0], build.__fields__)
        raise ValueError(f"{kind} takes no {unknown[0]!r}.{hint}")
    try:
        with warnings.catch_warnings(action="ignore"):  # of row conditions that are text
            return build(**arguments)
    except Exception as error:  # only pydantic's errors are known not to quote the arguments
        faults = error.errors() if hasattr(error, "errors") else []
        causes = {str(fault["loc"][0]): fault["msg"] for fault in reversed(faults)}
        listed = "; ".join(f"{key}: {cause}" for key, cause in causes.items())
        cause = listed.replace("__root__: ", "").rstrip(".") or type(error).__name__
        raise ValueError(f"{kind} has wrong kwargs: {cause}.") from None


def _as_times(kwargs: dict[str, Any]) -> dict[str, Any]:
    """pandas compares a time with neither a date nor a text."""
    dates = {key: value for key, value in kwargs.items() if type(value) is date}
    times: dict[str, Any] = {key: datetime.combine(day, time()) for key, day in dates.items()}
    if "value_set" in kwargs:
        times["value_set"] = [datetime.fromisoformat(str(each)) for each in kwargs["value_set"]]
    return times


def _nearest(name: str, known: Collection[str]) -> str:
    folded = {each.casefold(): each for each in known}
    close = get_close_matches(name.casefold(), folded, n=1)
    return f" Did you mean {folded[close[0]]!r}?" if close else ""


def _listed(known: Collection[str]) -> str:
    return f" The columns are {', '.join([*known][:10])}{' and more' if len(known) > 10 else ''}."
