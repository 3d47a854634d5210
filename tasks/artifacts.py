"""What the UI shows of a month: counts, shares and the map, and nothing of any one client."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect.artifacts import create_markdown_artifact, create_table_artifact

from banksom.errors import GateError
from banksom.operations.summary import stability_line
from banksom.report.page import data_url
from banksom.second_process import aside
from banksom.tasks.stage import plain_task, working
from banksom.workspace.manifest import Manifest
from banksom.workspace.models import MODEL_FILE
from banksom.workspace.results import Published
from banksom.workspace.run import Run

Rows = list[dict[str, Any]]


@contextmanager
def showing_failed_gate(run: Run) -> Iterator[None]:
    """As text that wraps, since a table would push the file and the remedy off the screen."""
    try:
        yield
    except GateError as error:
        heading, *faults = str(error).split("\n- ")
        lines = [f"**FAILED.** {_as_text(heading)}", *(f"- {_as_text(fault)}" for fault in faults)]
        title = f"{run.month}: a gate FAILED, so nothing was published"
        create_markdown_artifact("\n\n".join(lines), f"gates-{run.month}", title)
        raise


def show_passed_gates(manifest: Manifest) -> None:
    rows = [
        {"gate": name, "result": verdict.severity, "expectation": str(verdict).removeprefix("- ")}
        for name, gate in manifest.gates.items()
        for verdict in gate.warnings
    ]
    title = f"All gates passed, with {len(rows)} warning(s)" if rows else "All gates passed"
    for name, gate in manifest.gates.items():
        held = len(gate.expectations) - len(gate.warnings)
        words = f"{held} of {len(gate.expectations)}" if gate.warnings else f"all {held}"
        rows.append({"gate": name, "result": "passed", "expectation": f"{words} hold"})
    _show_table(manifest, "gates", title, rows)


@plain_task("{run.month} artifacts")
def show_results(run: Run, results: Path) -> None:
    from banksom.report.published_map import map_png  # most commands need no matplotlib

    with working(run.workspace, f"{run.month} publishing", may_cancel=False):
        manifest = Published(run.month, results).manifest
        drawn = aside(map_png, results / MODEL_FILE, manifest.colours)
        show_passed_gates(manifest)
        _show_table(
            manifest, "funnel", "Clients left after each rule", [*map(vars, manifest.funnel)]
        )
        _show_table(manifest, "segments", "Segment sizes", _segment_rows(manifest))
        if rows := _stability_rows(results):
            title = f"{stability_line(manifest.stability)} {manifest.support.sentence}"
            _show_table(manifest, "stability", title, rows)
        _show_map(manifest, drawn())


def _show_table(manifest: Manifest, key: str, title: str, rows: Rows) -> None:
    create_table_artifact(rows, f"{key}-{manifest.month}", f"{manifest.month}: {title}")


def _show_map(manifest: Manifest, png: bytes) -> None:
    """In Markdown, because the page of an image artifact prints the picture's whole address."""
    lines = [
        f"![The map of {manifest.month}]({data_url(png)})",
        "Each cell stands for clients who behave alike. Dark cells are far from their neighbours, "
        "lines are the segments' borders, and the numbers are:",
        *(f"**{number}** {_as_text(name)}" for number, name in manifest.names.shown.items()),
    ]
    title = f"{manifest.month}: U-matrix with segment borders"
    create_markdown_artifact("\n\n".join(lines), f"map-{manifest.month}", title)


def _as_text(text: str) -> str:
    """A file's or a segment's name must not be read as Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>&|~#$]", r"\\\g<0>", " ".join(text.split()))


def _segment_rows(manifest: Manifest) -> Rows:
    return [
        {
            "segment": each.segment,
            "name": manifest.names.shown[each.segment],
            "clients": each.clients,
            "share": f"{each.share:.1%}",
            "stability (Jaccard)": "" if each.jaccard is None else f"{each.jaccard:.2f}",
        }
        for each in manifest.segments
    ]


def _stability_rows(results: Path) -> Rows:
    """The pairs as a square, with a row and a column for each fit."""
    with (results / "stability.csv").open(encoding="utf-8-sig", newline="") as file:
        pairs = {(row["a"], row["b"]): row["adjusted_rand"] for row in csv.DictReader(file)}
    cells = {pair: f"{float(value):.2f}" for pair, value in pairs.items() if value}
    fits = list(dict.fromkeys(fit for pair in pairs for fit in pair))
    return [
        {"fit": a} | {b: cells.get((a, b)) or cells.get((b, a), "") for b in fits} for a in fits
    ]
