"""What the model card says beyond the manifest and the other sections."""

from itertools import pairwise

from banksom.months import Month
from banksom.report.facts import Facts, View, month_name
from banksom.workspace.manifest import Manifest

METHODS = {
    "mixture": "The map's groups start a mixture of Gaussians, which divides the clients",
    "kmeans": "The map's groups start k-means, which divides the clients",
    "thesis": "Ward's method divides the map",
}


def model_card(facts: Facts) -> View:
    model, manifest = facts.model, facts.manifest
    columns, recipe = model.preparation.features, model.chosen_recipe or model.recipe
    named = model.settings["model.method"]
    # A mixture that leaves a segment empty gives way to k-means, which has no metric.
    is_kmeans = recipe == "stable" or (recipe == "mixture" and model.cut.metric is None)
    own = METHODS["kmeans" if is_kmeans else recipe]
    return {
        "fitted": month_name(model.month),
        "first_month": month_name(Month.parse(manifest.month).window(model.horizon)[0]),
        "trained_on": int(model.map.hits.sum()),
        "map": model.map,
        "recipe": recipe if recipe == model.recipe else f"{model.recipe} ({recipe})",
        "method": f"The method {named} divides the map" if named else own,
        "is_cut_from_map": bool(named) or recipe == "thesis",
        "seed": model.settings["model.seed"],
        "cut_into": len(model.numbers),
        "splits": {whole: split.numbers for whole, split in model.splits.items()},
        "merges": model.merges,
        "from_clients": [*facts.settings.features.from_clients]
        + ["quality_banking"] * ("Quality_Banking" in columns),
        "patterns": len(facts.settings.features.exclude),
        "refit": facts.settings.model.refit,
        "months": _months_by_model(facts),
    }


def _months_by_model(facts: Facts) -> list[View]:
    """Each run of published months with one model, and why that model came."""
    spans: list[View] = []
    manifests = [*(each.manifest for each in facts.history.earlier), facts.manifest]
    for before, manifest in pairwise([manifests[0], *manifests]):
        model = manifest.model
        if not spans or spans[-1]["id"] != model.id:
            reason = model.reason if model.refitted or model.adopted else ""
            if not reason and _edits(manifest) != _edits(before):
                reason = "The splits or merges changed."
            spans.append({"id": model.id, "k": model.k, "first": manifest.month, "reason": reason})
        spans[-1]["last"] = manifest.month
    return spans


def _edits(manifest: Manifest) -> list[tuple[int | None, list[int]]]:
    return [(each.part_of, each.merged) for each in manifest.segments]
