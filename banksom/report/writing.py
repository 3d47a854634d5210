"""report.html, section by section."""

from banksom.records import ReportFigures
from banksom.report.audit import audit
from banksom.report.cards import cards
from banksom.report.client_columns import client_columns
from banksom.report.evidence import evidence
from banksom.report.facts import Facts, month_name
from banksom.report.maps import maps
from banksom.report.model_card import model_card
from banksom.report.movement import movement
from banksom.report.outcomes import outcomes
from banksom.report.overview import overview
from banksom.report.page import write_page

REPORT_FILE = "report.html"


def write_report(facts: Facts) -> ReportFigures:
    found = evidence(facts)
    write_page(
        facts.folder / REPORT_FILE,
        "report.html",
        manifest=facts.manifest,
        month=month_name(facts.manifest.month),
        horizon=facts.model.horizon,
        min_clients=facts.min_clients,
        sample=len(facts.sample),
        segments=facts.segments,
        overview=overview(facts),
        cards=cards(facts),
        client_columns=client_columns(facts),
        outcomes=outcomes(facts),
        movement=movement(facts),
        map=maps(facts),
        evidence=found,
        audit=audit(facts),
        card=model_card(facts),
    )
    figures: ReportFigures = {"sample": len(facts.sample)}
    if stability := found["stability"]:
        figures["agreement"] = stability["indices"]
    if silhouette := found["silhouette"]:
        figures["silhouette"] = {key: silhouette[key] for key in ("clients", "mean")}
    return figures
