"""Audit: what went in, what was checked and left out, and how to run it again."""

import re
from collections import defaultdict

import numpy as np

from banksom.modelling.preparation import correlations
from banksom.profiles.groups import on_even_scale
from banksom.profiles.statistics import significant
from banksom.records import Gate
from banksom.report.charts import correlation_matrix
from banksom.report.coverage import INPUT_WORDS, either
from banksom.report.facts import Facts, View
from banksom.report.funnel import funnel
from banksom.report.privacy import Privacy
from banksom.report.shown_settings import shown_settings
from banksom.report.spreads import box_plot
from banksom.settings.model import OUTLIER_FEATURES
from banksom.workspace.manifest import Manifest


def audit(facts: Facts) -> View:
    is_drawn = len(facts.sample) >= facts.min_clients
    boxed = [name for name in OUTLIER_FEATURES if is_drawn and name in facts.sample]
    privacy = Privacy(facts.min_clients)
    return {
        "gates": _gates(facts.manifest, privacy),
        "funnel": funnel(facts.manifest.funnel, privacy),
        "box_plots": [_box_plot(facts, name) for name in boxed],
        "correlations": _correlations(facts) if is_drawn else None,
        "features_used": len(facts.model.preparation.columns),
        "dropped": _dropped(facts, privacy),
        "absent": _absent(facts.manifest),
        "settings": shown_settings(facts),
        "glossary": _glossary(facts),
    }


def _gates(manifest: Manifest, privacy: Privacy) -> list[View]:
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
        findings = {
            words: each.finding if name.startswith("ledger") else _of_clients(each.finding, privacy)
            for words, each in warnings.items()
        }
        own = {"sha256": gates[0].sha256, "warnings": warnings, "findings": findings}
        listed_suites.append({"name": name, "times": len(gates), "checks": checks, **own})
    return listed_suites


def _of_clients(finding: str, privacy: Privacy) -> str:
    """A row of the features or the labels is a client."""

    def shown(found: re.Match[str]) -> str:
        broken, rows = (int(number.replace(",", "")) for number in found.groups())
        if privacy.any_small([broken]):
            return f"{privacy.count(broken).words} of {privacy.count(rows).words} rows"
        if privacy.any_small([rows - broken]):
            return f"all but {privacy.count(rows - broken).words} of {rows:,} rows"
        return found[0]

    return re.sub(r"([\d,]+) of ([\d,]+) rows", shown, finding)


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


def _dropped(facts: Facts, privacy: Privacy) -> dict[str, str] | None:
    """As noted in the month of the fit. None if that month's results have been replaced."""
    model, manifest = facts.model, facts.manifest
    if not manifest.model.refitted:
        months = {each.month: each for each in facts.history.earlier}
        if model.month not in months:
            return None
        manifest = months[model.month].manifest
    fit = manifest.fits.get(manifest.model.fit)
    columns = [column.name for column in model.preparation.columns]
    if not fit or fit.features != columns:
        return None

    def bounded(found: re.Match[str]) -> str:
        share = privacy.share(int(found[1]) / 100, fit.clients, is_coarse=True)
        return share.words if share.is_bound else found[0]

    # "99% zeros" may be all but one client.
    return {name: re.sub(r"(\d+)%", bounded, why) for name, why in fit.dropped_features.items()}


def _absent(manifest: Manifest) -> dict[str, list[str]]:
    by_reason = defaultdict(list)
    for name, inputs in manifest.absent_features.items():
        by_reason[either([INPUT_WORDS[lacking] for lacking in inputs])].append(name)
    return by_reason


def _glossary(facts: Facts) -> list[View]:
    preparation = facts.model.preparation
    roles = dict.fromkeys(preparation.features, "Scales the totals")
    roles |= dict.fromkeys(preparation.behaviours, "Yes")
    return [
        {"name": name, "words": facts.describe(name), "unit": f.unit, "role": roles.get(name, "No")}
        for name, f in facts.catalogue.items()
        if name in facts.sample
    ]
