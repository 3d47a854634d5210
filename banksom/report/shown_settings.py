"""The settings as the page gives them: beside the values in use, and without ids."""

import json
from collections.abc import Iterator
from typing import Any

from banksom.catalogue import Catalogue
from banksom.catalogue.categories import category_key, category_words
from banksom.io.reading.layout import column_key
from banksom.profiles.client_ids import ClientIds
from banksom.report.facts import Facts, View
from banksom.report.formats import fixed, listed
from banksom.workspace.results import LABELS_FILE

ID_FIELDS = ("client_id", "account_id", "transaction_id")


def shown_settings(facts: Facts) -> list[tuple[str, str, str]]:
    """Each key, its value, and what this run used if that was something else."""
    settings = without_client_ids(facts.manifest.settings, ClientIds(facts.folder / LABELS_FILE))
    used = _used_instead(facts)
    pairs = _flatten(_without_excluded(settings, facts.catalogue))
    return [(key, value, used.get(key) or used.get(_section(key), "")) for key, value in pairs]


def _section(key: str) -> str:
    """`model.split.1` belongs to `model.split`."""
    return ".".join(key.split(".")[:2])


def _used_instead(facts: Facts) -> dict[str, str]:
    manifest, model = facts.manifest, facts.model
    used = dict.fromkeys(manifest.model.overrides, "set aside by an adoption")
    for key in used.keys() & model.settings.keys():
        used[key] += f", for {_as_written(model.settings[key])}"
    if (recipe := model.chosen_recipe or model.recipe) != facts.settings.model.recipe:
        used["model.recipe"] = recipe
    if len(model.numbers) != facts.settings.model.k:
        used["model.k"] = str(len(model.numbers))
    clients = manifest.funnel[-1].clients
    sizes, asked = [*manifest.samples.values()], facts.settings.sampling.fractions
    if sizes != [round(clients * fraction) for fraction in asked]:
        fractions = listed([f"{size / clients:.2g}" for size in sizes])
        why = used.get("sampling.fractions", "raised for a bank of this size")
        used["sampling.fractions"] = f"{fractions} ({why})"
    return used | _drift_limits(facts)


def _drift_limits(facts: Facts) -> dict[str, str]:
    drift, used = facts.manifest.drift, {}
    limits = {each.measure: each.limit for each in drift.measures} if drift else {}
    limits["features"] = drift.feature_limit if drift else None
    for key, asked in facts.settings.model.drift.model_dump().items():
        if (limit := limits.get(key)) is None:
            words = "not judged this month"
        elif key == "agreement":
            words = f"a floor of {fixed(limit, 3)}: the fresh fits' own agreement, less this "
            words += "and an allowance for chance"
        else:
            words = "" if limit == asked else f"{fixed(limit, 3)}, with the allowance for chance"
        used[f"model.drift.{key}"] = words
    return used


def without_client_ids(settings: View, ids: ClientIds) -> View:
    """A rule may pick rows by a client's or an account's id, in any column or inside a text."""
    source = settings["source"]
    id_columns = {column_key(source["columns"][key] or key) for key in ID_FIELDS}
    # A whole code of four digits is a merchant category; in a text, any number may be an account's.
    tests = {"when": 4, "contains": 0}
    with_ids = ids.found_in(
        x for rule in source["rules"] for test in tests for xs in rule[test].values() for x in xs
    )

    def masked(column: str, value: str, most_digits: int) -> str:
        has_number = sum(map(str.isdigit, value)) > most_digits
        is_hidden = column_key(column) in id_columns or has_number or value in with_ids
        return "(not shown)" if is_hidden else value

    rules = [
        rule
        | {
            test: {name: [masked(name, x, digits) for x in xs] for name, xs in rule[test].items()}
            for test, digits in tests.items()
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
