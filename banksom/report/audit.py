"""Audit: what went in, what was checked and left out, and how to run it again."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from banksom.catalogue import Catalogue
from banksom.catalogue.categories import category_key, category_words
from banksom.io.reading.layout import column_key
from banksom.modelling.preparation import correlations
from banksom.profiles.client_ids import ClientIds
from banksom.profiles.groups import on_even_scale
from banksom.profiles.statistics import significant
from banksom.records import Gate
from banksom.report.charts import correlation_matrix
from banksom.report.facts import Facts, View
from banksom.report.formats import listed
from banksom.report.spreads import box_plot
from banksom.settings.model import OUTLIER_FEATURES
from banksom.workspace.manifest import Manifest
from banksom.workspace.results import LABELS_FILE

ID_FIELDS = ("client_id", "account_id", "transaction_id")
INPUT_WORDS = {
    "credits": "no credits",
    "type": "no transaction types",
    "balance": "no balances",
    "quality_banking": "no quality_banking column",
}


def audit(facts: Facts) -> View:
    is_drawn = len(facts.sample) >= facts.min_clients
    boxed = [name for name in OUTLIER_FEATURES if is_drawn and name in facts.sample]
    ids = ClientIds(facts.folder / LABELS_FILE)
    settings = without_client_ids(facts.manifest.settings, ids)
    return {
        "gates": _gates(facts.manifest),
        "box_plots": [_box_plot(facts, name) for name in boxed],
        "correlations": _correlations(facts) if is_drawn else None,
        "features_used": len(facts.model.preparation.columns),
        "dropped": _dropped(facts),
        "absent": _absent(facts.manifest),
        "settings": list(_flatten(_without_excluded(settings, facts.catalogue))),
        "glossary": _glossary(facts),
    }


def _gates(manifest: Manifest) -> list[View]:
    """A suite that ran for each fit is listed once."""
    suites: dict[str, list[Gate]] = defaultdict(list)
    for name, gate in manifest.gates.items():
        suites[name.split()[0]].append(gate)
    listed_suites = []
    for name, gates in suites.items():
        checks: dict[str, bool] = {}
        for verdict in (verdict for gate in gates for verdict in gate.expectations):
            words = verdict.expectation
            checks[words] = checks.get(words, True) and verdict.success
        warnings = {verdict.expectation: verdict for gate in gates for verdict in gate.warnings}
        own = {"sha256": gates[0].sha256, "warnings": warnings}
        listed_suites.append({"name": name, "times": len(gates), "checks": checks, **own})
    return listed_suites


def _box_plot(facts: Facts, name: str) -> View:
    limit = facts.model.outlier_limits.get(name)
    ends = (limit.min, limit.max) if limit else ()
    # A widened fence sits on the last client that it keeps, so it is drawn rounded.
    limits = [significant(end, 2) for end in ends if end is not None and 0 < end < 1e15]
    values = facts.sample[name].to_numpy(np.float64)
    picture = box_plot(values, facts.catalogue[name].unit, limits, facts.min_clients)
    return {"title": facts.describe(name), "picture": picture}


def _correlations(facts: Facts) -> bytes | None:
    topics, topic_of = facts.catalogue.topics, facts.catalogue.topic_of
    columns = {
        name: on_even_scale(facts.sample[name].to_numpy(np.float64), facts.catalogue[name].unit)
        for name in sorted(facts.sample.columns, key=lambda name: topics.index(topic_of(name)))
    }
    varying = {name: values for name, values in columns.items() if np.ptp(values) > 1e-6}
    if len(varying) < 2:
        return None
    matrix = correlations(np.array(list(varying.values()), np.float32))
    return correlation_matrix(
        matrix, [topic_of(name).group or topic_of(name).label for name in varying]
    )


def _dropped(facts: Facts) -> dict[str, str] | None:
    """As noted in the month of the fit. None if that month's results have been replaced."""
    model, manifest = facts.model, facts.manifest
    if not manifest.model.refitted:
        months = {each.month: each for each in facts.history.earlier}
        if model.month not in months:
            return None
        manifest = months[model.month].manifest
    fit = manifest.fits.get(manifest.model.fit)
    columns = [column.name for column in model.preparation.columns]
    return fit.dropped_features if fit and fit.features == columns else None


def _absent(manifest: Manifest) -> dict[str, list[str]]:
    by_reason = defaultdict(list)
    for name, inputs in manifest.absent_features.items():
        by_reason[listed([INPUT_WORDS[lacking] for lacking in inputs])].append(name)
    return by_reason


def without_client_ids(settings: View, ids: ClientIds) -> View:
    """A rule may pick rows by a client's or an account's id, in any column or inside a text."""
    source = settings["source"]
    id_columns = {column_key(source["columns"][key] or key) for key in ID_FIELDS}

    def masked(column: str, value: str, most_digits: int) -> str:
        has_number = sum(map(str.isdigit, value)) > most_digits
        is_hidden = column_key(column) in id_columns or has_number or ids.are_in(value)
        return "(not shown)" if is_hidden else value

    # A whole code of four digits is a merchant category; in a text, any number may be an account's.
    rules = [
        rule
        | {
            test: {name: [masked(name, x, digits) for x in xs] for name, xs in rule[test].items()}
            for test, digits in (("when", 4), ("contains", 0))
        }
        for rule in source["rules"]
    ]
    return settings | {"source": _without_queries(source) | {"rules": rules}}


def _without_queries(values: View) -> View:
    """A query may pick rows by id too."""
    inner = {key: _without_queries(x) for key, x in values.items() if isinstance(x, dict)}
    return values | inner | ({"query": "(in manifest.json)"} if values.get("query") else {})


def _without_excluded(settings: View, catalogue: Catalogue) -> View:
    """Even the name of what compliance forbids should not travel with the report."""
    source, features = settings["source"], settings["features"]

    def is_shown(rule: View) -> bool:
        key = category_key(category_words(rule["category"] or ""))
        return not (key and catalogue.excluding(f"Val_Cat_{key}"))

    count = len(features["exclude"])
    shown = {
        "exclude": f"{count} pattern(s), listed in manifest.json" if count else "",
        "own": {name: x for name, x in features["own"].items() if not catalogue.excluding(name)},
    }
    rules = [*filter(is_shown, source["rules"])]
    return settings | {"source": source | {"rules": rules}, "features": features | shown}


def _flatten(values: View, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        elif value not in (None, "", []):
            yield prefix + key, _as_written(value)


def _as_written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _glossary(facts: Facts) -> list[View]:
    used = set(facts.model.preparation.features)
    return [
        {"name": name, "words": facts.describe(name), "unit": f.unit, "is_used": name in used}
        for name, f in facts.catalogue.items()
        if name in facts.sample
    ]
