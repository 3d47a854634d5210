"""report.html, section by section."""

from pathlib import Path

from banksom.report.audit import audit
from banksom.report.cards import cards
from banksom.report.client_columns import client_columns
from banksom.report.evidence import evidence
from banksom.report.facts import Facts, month_name
from banksom.report.maps import maps
from banksom.report.movement import movement
from banksom.report.overview import overview
from banksom.report.page import write_page
from banksom.run import Run


def write_report(run: Run) -> Path:
    """Needs the run's labels and profiles. Notes the colours, and the figures that it works out."""
    facts = Facts(run)
    run.note("colours", facts.colours)
    run.note("report/sample", len(facts.sample))
    path = run.folder / "report.html"
    write_page(
        path,
        "report.html",
        manifest=facts.manifest,
        month=month_name(run.month),
        horizon=facts.model.horizon,
        min_clients=facts.min_clients,
        sample=len(facts.sample),
        segments=facts.segments,
        overview=overview(facts),
        cards=cards(facts),
        client_columns=client_columns(facts),
        movement=movement(facts),
        map=maps(facts),
        evidence=evidence(facts),
        audit=audit(facts),
    )
    return path
