"""Data Docs: Great Expectations renders the verdicts, which hold counts and no client's value.

Its own frame loads scripts and styles from the internet, so data_docs.html takes its place.
"""

import json
from html import escape
from pathlib import Path
from typing import Any

from banksom.months import Month
from banksom.records import Verdict
from banksom.suites.folder import SUITES
from banksom.suites.reading import COLUMN_KEYS, Check, Suite

FOLDER = "data_docs"


def write_data_docs(suite: Suite, verdicts: list[Verdict], month: Month, results: Path) -> None:
    """The suite's page, and an index of the pages so far."""
    from great_expectations.render.view.view import DefaultJinjaPageView

    view = DefaultJinjaPageView(custom_views_directory=Path(__file__).with_name("templates"))
    template = view.env.get_template("data_docs.html")
    tables = [*map(_table, suite.checks, verdicts)]
    table = tables[0] | {"table": [each["table"][0] for each in tables]}
    page = template.render(content_block=table, suite=suite, month=month, verdicts=verdicts)

    folder = results / FOLDER
    folder.mkdir(exist_ok=True)
    (folder / f"{suite.path.stem}.html").write_text(page, encoding="utf-8")
    pages = [stem for name in SUITES if (folder / f"{(stem := Path(name).stem)}.html").exists()]
    (folder / "index.html").write_text(template.render(pages=pages, month=month), encoding="utf-8")


def _table(check: Check, verdict: Verdict) -> dict[str, Any]:
    """Of one row: the status, the expectation in words, and our counts for the observed value."""
    from great_expectations.core import ExpectationValidationResult
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
    from great_expectations.render.renderer.content_block import (
        validation_results_table_content_block as blocks,
    )

    expected = ExpectationConfiguration(check.kind, check.kwargs, description=_description(check))
    result = ExpectationValidationResult(success=verdict.success, expectation_config=expected)
    rendered: Any = blocks.ValidationResultsTableContentBlockRenderer.render([result])
    table: dict[str, Any] = rendered.to_json_dict()
    broken = f"{check.severity.capitalize()}: broken in {verdict.finding}"
    table["table"][0][2] = f"Held on {verdict.checked:,} rows" if verdict.success else broken
    return table


def _description(check: Check) -> str | None:
    """It replaces Great Expectations' own sentence, and is put into the page as it is."""
    if check.names_ids:
        return escape(f"{check.title}. The arguments are not shown, as they may name clients.")
    has_chart = "partition_object" in check.kwargs  # which would need scripts
    has_markup = "<" in repr(check.kwargs)  # which not every sentence escapes
    if not (check.description or check.condition or has_chart or has_markup):
        return None
    arguments = {key: value for key, value in check.kwargs.items() if key not in COLUMN_KEYS}
    rows = f" where {check.condition}" if check.condition else ""
    return escape(f"{check.title}{rows}: {json.dumps(arguments, default=str, ensure_ascii=False)}")
