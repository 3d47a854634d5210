"""An adopted model overrides the settings that it was not fitted with, until they change.

The overrides record what the settings named at the time, by key. The month then runs as if they
named the model's own K, recipe and so on, so that its evidence is about the model in use.
"""

from typing import Any

from banksom.catalogue import column_name
from banksom.modelling.fitting import shaping_settings
from banksom.modelling.model import Model
from banksom.modelling.samples import published_horizon
from banksom.settings import Settings
from banksom.settings import model as sections

Overrides = dict[str, Any]

EDITS = {"model.split", "model.merge"}
"""These change a fitted model, and call for no new one."""
FRACTIONS = "sampling.fractions"


def differences(settings: Settings, model: Model) -> Overrides:
    """What the settings name, wherever the model was made otherwise."""
    horizon = published_horizon(settings)
    named = shaping_settings(settings, horizon) | {
        "model.recipe": settings.model.recipe,
        "model.horizon": horizon,
        "model.k": settings.model.k,
        "model.split": {str(whole): parts for whole, parts in settings.model.split.items()},
        "model.merge": [list(group) for group in settings.model.merge],
    }
    used = _settings_of(model)
    return {key: named.get(key) for key in named | used if named.get(key) != used.get(key)}


def _settings_of(model: Model) -> dict[str, Any]:
    groups = [
        [first, *sorted(number for number, into in model.merges.items() if into == first)]
        for first in sorted(set(model.merges.values()))
    ]
    return model.settings | {
        "model.recipe": model.recipe,
        "model.horizon": model.horizon,
        "model.k": len(model.numbers),
        "model.split": {str(whole): len(split.numbers) for whole, split in model.splits.items()},
        "model.merge": groups,
    }


def can_override(key: str) -> bool:
    """The other settings define the features, which a model must read as it was fitted to."""
    return key.startswith("model.") or key == FRACTIONS


def lasting(settings: Settings, model: Model, overrides: Overrides) -> Overrides | None:
    """The overrides that still hold. None if the settings have changed and call for a new fit.

    To set what the model has anyway is no change.
    """
    now = differences(settings, model)
    changed = {key for key in now if key not in overrides or overrides[key] != now[key]}
    if changed - EDITS or model.horizon not in settings.features.horizons:
        return None
    return {key: value for key, value in now.items() if not (changed and key in EDITS)}


def overridden(settings: Settings, model: Model, overrides: Overrides) -> Settings:
    used = _settings_of(model)
    used["model.outlier_limits"] = {
        column_name(name, model.horizon): limits
        for name, limits in used["model.outlier_limits"].items()
    }
    own = {key.removeprefix("model."): used[key] for key in overrides if key != FRACTIONS}
    update: dict[str, Any] = {"model": sections.Model(**settings.model.model_dump() | own)}
    if FRACTIONS in overrides:
        smaller = [each for each in settings.sampling.fractions[1:] if each <= used[FRACTIONS]]
        update["sampling"] = sections.Sampling(fractions=(used[FRACTIONS], *smaller))
    return settings.model_copy(update=update)
