"""Runs that end in a report, without Prefect."""

import json
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

from banksom.months import Month
from banksom.profiles.table import write_profiles
from banksom.report.writing import write_report
from banksom.settings import Settings
from banksom.workspace import Workspace
from banksom.workspace.publishing import new_run, publish
from tests.modelling.support import segment, write_features

MARKUP = '<img src=x onerror="alert(1)"> $x^{$ {{ 7 * 7 }} a.b'
FORMULA = "=SUM(1,2)"
QUICK = {"features": {"horizons": [12]}, "sampling": {"fractions": [0.1, 0.06]}}


def finish(run, has_report=True, evidence=True):
    segment(run, evidence=evidence and has_report)
    if has_report:
        write_profiles(run)
        write_report(run)
    return publish(run)


def publish_features(root, features, month="2025-12", refit=False, evidence=True, **sections):
    """Publish a month from a frame of features, with the notes that a ledger would have left."""
    workspace = Workspace(root)
    workspace.create()
    settings = Settings.model_validate(QUICK | sections)
    with new_run(settings, workspace, Month.parse(month), refit) as run:
        write_features(run, lambda _: features)
        run.note("funnel", [{"step": "Clients in the window", "clients": len(features)}])
        run.note("inputs", [{"file": "bank.csv", "sha256": "0" * 64, "rows": 1}])
        run.note("rows", {"read": 1, "used": 1, "excluded": {}, "unmatched": 0})
        return finish(run, evidence=evidence)


def manifest_of(results):
    return json.loads((results / "manifest.json").read_bytes())


class _Tree(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()
        self.handle_data, self.handle_endtag = self.builder.data, self.builder.end

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        if tag in ("br", "img", "link", "meta"):
            self.builder.end(tag)


def page_of(results):
    parser = _Tree()
    parser.feed((results / "report.html").read_text(encoding="utf-8"))
    return parser.builder.close().find("body")


def by_id(page, name):
    return page.find(f".//*[@id='{name}']")


def text(element):
    return " ".join(" ".join(element.itertext()).split())


def cells(table):
    return [[text(cell) for cell in row.findall("td")] for row in table.findall(".//tbody/tr")]
