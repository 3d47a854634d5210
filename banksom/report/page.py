"""Rendering a page that needs nothing beside it. Every value is escaped, and no script can run."""

import base64
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from banksom.report import formats
from banksom.report.palette import ink_on


def write_page(
    path: Path, template: str, package: str = "banksom.report", /, **values: Any
) -> None:
    """Render `template` from `package`'s templates/. It may use base.html and parts.html."""
    page = _environment(package).get_template(template).render(values)
    path.write_text(page, encoding="utf-8")


def compile_templates() -> None:
    environment = _environment("banksom.report")
    for name in environment.list_templates():
        environment.get_template(name)


@cache
def _environment(package: str) -> Environment:
    """It keeps the compiled templates, for the next month of a backfill."""
    loaders = [PackageLoader(name) for name in dict.fromkeys([package, "banksom.report"])]
    environment = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": formats.count,
        "data_url": data_url,
        "fixed": formats.fixed,
        "ink_on": ink_on,
        "percent": formats.percent,
        "rounded": formats.rounded,
    }
    return environment


def data_url(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
