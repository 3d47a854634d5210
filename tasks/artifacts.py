"""What the UI shows of a month: counts, shares and the map, and nothing of any one client."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect.artifacts import create_image_artifact, create_table_artifact

from banksom.errors import GateError
from banksom.operations.freshness import Manifest
from banksom.run import Run
from banksom.tasks.stage import plain_task, working

Rows = list[dict[str, Any]]


@contextmanager
def showing_failed_gate(run: Run) -> Iterator[None]:
    try:
        yield
    except GateError:
        _show_gates(run, run.notes())
        raise


@plain_task("{run.month} artifacts")
def show_results(run: Run, results: Path, manifest: Manifest) -> None:
    with working(run.workspace, f"{run.month} publishing"):
        from banksom.report.page import data_url
        from banksom.report.published_map import map_png

        _show_gates(run, manifest)
        _show_table(run, "funnel", "Clients left after each rule", _funnel_rows(manifest))
        _show_table(run, "segments", "Segment sizes", _segment_rows(manifest))
        if rows := _stability_rows(results):
            _show_table(run, "stability", "Adjusted Rand between fits (0 is chance)", rows)
        create_image_artifact(
            data_url(map_png(results)),
            key=f"map-{run.month}",
            description=f"{run.month}: U-matrix with segment borders",
        )


def _show_table(run: Run, key: str, title: str, rows: Rows) -> None:
    create_table_artifact(rows, key=f"{key}-{run.month}", description=f"{run.month}: {title}")


def _show_gates(run: Run, manifest: Manifest) -> None:
    gates = manifest.get("gates", {})
    broken = [
        {
            "gate": name,
            "result": "FAILED",
            "expectation": verdict["expectation"],
            "broken at": "; ".join(verdict["places"]),
            "count": f"{verdict['failed']} of {verdict['checked']}",
            "remedy": verdict["remedy"],
        }
        for name, gate in gates.items()
        for verdict in gate["expectations"]
        if not verdict["success"]
    ]
    passed = [
        {"gate": name, "result": "passed", "expectation": f"all {len(gate['expectations'])} hold"}
        for name, gate in gates.items()
        if gate["success"]
    ]
    title = "a gate FAILED, so nothing was published" if broken else "All gates passed"
    _show_table(run, "gates", title, broken + passed)


def _funnel_rows(manifest: Manifest) -> Rows:
    return [{"step": step["step"], "clients": step["clients"]} for step in manifest["funnel"]]


def _segment_rows(manifest: Manifest) -> Rows:
    names = manifest.get("names", {}).get("shown", {})
    return [
        {
            "segment": segment["segment"],
            "name": names.get(str(segment["segment"]), ""),
            "clients": segment["clients"],
            "share": f"{segment['share']:.1%}",
            "stability (Jaccard)": "" if (j := segment.get("jaccard")) is None else f"{j:.2f}",
        }
        for segment in manifest["segments"]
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
