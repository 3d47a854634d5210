"""Published months are a record. Changed settings reach one only if someone asks for that."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from banksom.catalogue import column_key
from banksom.errors import BanksomError
from banksom.months import Month
from banksom.settings import Settings
from banksom.workspace import Workspace
from banksom.workspace.manifest import read_manifest

Values = dict[str, Any]

OF_THE_MODEL = ("sampling", "model")
OF_THE_FEATURES = ("eligibility", "features")
COMPARED = {*OF_THE_MODEL, *OF_THE_FEATURES, "report"}
"""`source` counts through the rows that it yields, and `gates` through its suites' content."""


def changed_settings(settings: Settings, workspace: Workspace, month: Month) -> list[str]:
    """The keys that have changed since a month was published, such as `model.k`."""
    manifest = read_manifest(workspace.published(month))
    return changed_keys(manifest.settings, settings, COMPARED) if manifest else []


def changed_keys(recorded: Values, settings: Settings, sections: set[str]) -> list[str]:
    now, defaults = (
        each.model_dump(mode="json", by_alias=True, include=sections)
        for each in (settings, Settings())
    )
    return list(_changed(recorded, now, defaults))


def _changed(then: Values, now: Values, defaults: Values) -> Iterator[str]:
    """A setting that is newer than the record counts as having had its default."""
    for key, default in defaults.items():
        if default and isinstance(default, dict):
            inner = _changed(then.get(key, {}), now[key], default)
            yield from (f"{key}.{name}" for name in inner)
        elif now[key] != then.get(key, default):
            yield key


def is_run_again(settings: Settings, workspace: Workspace, month: Month) -> bool:
    """Whether `banksom run` has new features or a new report to give its published month."""
    changed = changed_settings(settings, workspace, month)
    return any(not key.startswith(OF_THE_MODEL) for key in changed)


def settings_in_force(
    settings: Settings, workspace: Workspace, month: Month, is_named: bool
) -> tuple[Settings, list[str]]:
    """Those that a month was published with, or in a gap those of the month before.

    `is_named` if `banksom run` asks for this month. Also gives the keys that differ from today's.
    """
    published = workspace.published_months()
    if not published or not published[0] <= month <= published[-1]:
        return settings, []
    manifest = read_manifest(workspace.published(max(m for m in published if m <= month)))
    if manifest is None:
        return settings, []
    then = manifest.settings
    changed = changed_keys(then, settings, COMPARED)
    is_named = is_named and month in published
    if is_named and any(key.startswith(OF_THE_FEATURES) for key in changed):
        return settings, []

    kept = {key.partition(".")[0] for key in changed} - {"report"}
    values = {name: then[name] for name in kept}
    if "features" in kept:
        values["features"] = _allowed_today(then["features"], settings)
    if "report.names" in changed and not is_named:  # they may be by the numbers of another model
        values["report"] = settings.report.model_dump() | {"names": then["report"]["names"]}
    try:
        update = {name: getattr(settings, name).model_validate(x) for name, x in values.items()}
    except ValidationError:
        raise BanksomError(
            f"The settings that {manifest.month} was published with are no longer valid. "
            f"Add --force to build {month} with today's."
        ) from None
    in_force = settings.model_copy(update=update)
    recorded = in_force.model_dump(mode="json", by_alias=True, include=COMPARED)
    return in_force, changed_keys(recorded, settings, COMPARED)


def _allowed_today(features: Values, settings: Settings) -> Values:
    """What is forbidden now stays out, and the ledger has been read with today's channels."""
    protected = {*map(column_key, settings.report.protected)}
    chosen = features.get("from_clients", [])
    return features | {
        "channels": settings.features.channels,
        "exclude": [*dict.fromkeys([*features.get("exclude", []), *settings.features.exclude])],
        "from_clients": [name for name in chosen if column_key(name) not in protected],
    }


def unapplied_note(settings: Settings, workspace: Workspace) -> str | None:
    """Of the settings that have changed since the latest month was published."""
    for latest in workspace.published_months()[-1:]:
        if changed := changed_settings(settings, workspace, latest):
            return (
                f"Settings changed since {latest} was published: {', '.join(changed)}. They "
                f"apply from {latest + 1}, and the published months stand."
            )
    return None
