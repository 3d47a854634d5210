"""report.html, section by section."""

from banksom.records import ReportFigures
from banksom.report.audit import audit
from banksom.report.cards import cards
from banksom.report.client_columns import client_columns
from banksom.report.drift import drift
from banksom.report.evidence import evidence
from banksom.report.facts import Facts, month_name
from banksom.report.maps import maps
from banksom.report.model_card import model_card
from banksom.report.movement import movement, read_moves
from banksom.report.outcomes import outcomes
from banksom.report.overview import overview
from banksom.report.page import write_page
from banksom.report.privacy import Privacy
from banksom.second_process import aside

REPORT_FILE = "report.html"


def write_report(facts: Facts) -> ReportFigures:
    drawn_maps, audited = aside(maps, facts), aside(audit, facts)
    found, moves, privacy = evidence(facts), read_moves(facts), Privacy(facts.min_clients)
    write_page(
        facts.folder / REPORT_FILE,
        "report.html",
        manifest=facts.manifest,
        month=month_name(facts.manifest.month),
        horizon=facts.model.horizon,
        min_clients=facts.min_clients,
        sample=len(facts.sample),
        segments=facts.segments,
        privacy=privacy,
        sizes=privacy.sizes(facts.segments),
        overview=overview(facts, moves),
        cards=cards(facts),
        client_columns=client_columns(facts),
        outcomes=outcomes(facts),
        movement=moves and movement(facts, moves),
        drift=drift(facts),
        map=drawn_maps(),
        evidence=found,
        audit=audited(),
        card=model_card(facts),
    )
    figures: ReportFigures = {"sample": len(facts.sample)}
    if stability := found["stability"]:
        figures["agreement"] = stability["indices"]
    if silhouette := found["silhouette"]:
        figures["silhouette"] = {key: silhouette[key] for key in ("clients", "mean")}
    return figures
