"""Runs that end in a report, and reading its page."""

import json
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

from tests.stages import segment

MARKUP = '<img src=x onerror="alert(1)"> $x^{$ {{ 7 * 7 }} a.b'
FORMULA = "=SUM(1,2)"
QUICK = {"features": {"horizons": [12]}, "sampling": {"fractions": [0.1, 0.06]}}


def publish_features(root, table, month="2025-12", **sections):
    return segment(root, table, month, **QUICK | {"has_report": True} | sections).folder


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


def page_of(results, name="report.html"):
    parser = _Tree()
    parser.feed(Path(results, name).read_text(encoding="utf-8"))
    return parser.builder.close().find("body")


def by_id(page, name):
    return page.find(f".//*[@id='{name}']")


def text(element):
    return " ".join(" ".join(element.itertext()).split())


def cells(table):
    return [[text(cell) for cell in row.findall("td")] for row in table.findall(".//tbody/tr")]
