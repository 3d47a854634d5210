"""Gates: Great Expectations judges a small table of counts that describes a stage's output.

The table has a row for each thing checked, named in its `place` column (a file, a month, a
feature). It holds no client's id or value, so nothing that Great Expectations reports can leak.
"""

import json
import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd

from banksom.errors import GateError
from banksom.months import Month
from banksom.records import Gate, Verdict
from banksom.second_process import aside

PLACES_SHOWN = 5

Validate = Callable[[dict[str, Any], pd.DataFrame, Any], list[Any]]
"""From a suite's definition, a table and a result format to the expectations' results."""

# Great Expectations keeps its current context in a process global.
_one_gate_at_a_time = threading.Lock()


def pass_gate(suite: str, table: pd.DataFrame, month: Month, subject: str = "") -> dict[str, Gate]:
    """The verdicts of expectations/SUITE.json on `table`, under the gate's name, if all hold."""
    verdicts, name = judge(suite, table), f"{suite} {subject}".strip()
    require_passed(f"The {name} gate failed for {month}", verdicts)
    return {name: Gate(True, verdicts)}


def require_passed(heading: str, verdicts: list[Verdict]) -> None:
    if broken := [v for v in verdicts if not v.success and v.severity == "critical"]:
        raise GateError("\n".join([f"{heading}, so nothing was published.", *map(str, broken)]))


def judge(suite: str, table: pd.DataFrame) -> list[Verdict]:
    definition = json.loads(files("banksom.expectations").joinpath(f"{suite}.json").read_bytes())
    return aside(judge_by, definition, table)()


def judge_by(definition: dict[str, Any], table: pd.DataFrame) -> list[Verdict]:
    table = table.reset_index(drop=True)
    order = [expectation["description"] for expectation in definition["expectations"]]
    with validator(is_kept=True) as validate:
        # Counts and places double the time, and only a failure has any.
        results = validate(definition, table, "BOOLEAN_ONLY")
        held = {
            result.expectation_config.description: result for result in results if result.success
        }
        if len(held) < len(results):
            rest = [e for e in definition["expectations"] if e["description"] not in held]
            results = [
                *held.values(),
                *validate(definition | {"expectations": rest}, table, "SUMMARY"),
            ]
    # Great Expectations drops an expectation that it cannot load, and passes an empty suite.
    if not order or len(results) != len(order):
        raise RuntimeError(f"Suite {definition['name']}: {len(results)} of {len(order)} checks ran")
    verdicts = sorted(
        (_verdict(r, table) for r in results), key=lambda v: order.index(v.expectation)
    )
    return [_is_measured(table), *verdicts]


def _is_measured(table: pd.DataFrame) -> Verdict:
    """Column expectations pass on an empty table, and skip empty values."""
    numbers = table.select_dtypes("number").astype(float)
    is_gap = table.isna().any(axis=1) | (numbers.abs() == float("inf")).any(axis=1)
    return Verdict(
        expectation="Every measurement is present and finite",
        remedy="The output is empty or damaged: delete the workspace's cache and run again.",
        success=len(table) > 0 and not is_gap.any(),
        checked=len(table),
        failed=int(is_gap.sum()),
        places=[str(place) for place in table.loc[is_gap, "place"].head(PLACES_SHOWN)],
    )


@contextmanager
def validator(is_kept: bool = False) -> Iterator[Validate]:
    """One that is kept spares the next gate a third of its time, and holds on to its last table."""
    with _one_gate_at_a_time:
        import great_expectations as gx  # takes seconds, and most commands need no gate
        from great_expectations.data_context.data_context.context_factory import project_manager

        context, asset = _kept_context() if is_kept else _new_context()
        project_manager.set_project(context)  # a notebook may have made its own

        def validate(suite: dict[str, Any], table: pd.DataFrame, result_format: Any) -> list[Any]:
            batch = asset.get_batch(asset.build_batch_request({"dataframe": table}))
            with warnings.catch_warnings(action="ignore"):
                outcome = batch.validate(gx.ExpectationSuite(**suite), result_format=result_format)
            return list(outcome.results)

        yield validate


def _new_context() -> tuple[Any, Any]:
    """With its asset for tables."""
    import great_expectations as gx
    from great_expectations.data_context.types import base

    # Its log quotes exceptions, which may quote a client's value.
    logging.getLogger("great_expectations").setLevel(logging.CRITICAL + 1)
    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(),
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    return context, context.data_sources.add_pandas("gate").add_dataframe_asset("measurements")


_kept_context = cache(_new_context)


def _verdict(result: Any, table: pd.DataFrame) -> Verdict:
    rows = result.result.get("partial_unexpected_index_list") or []
    return Verdict(
        expectation=result.expectation_config.description,
        remedy=result.expectation_config.meta["remedy"],
        success=bool(result.success),
        checked=len(table),
        failed=int(result.result.get("unexpected_count", 0 if result.success else len(table))),
        places=[str(place) for place in table["place"].iloc[rows[:PLACES_SHOWN]]],
    )
