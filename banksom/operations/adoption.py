"""Listing a workspace's models, and adopting one."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from banksom.errors import BanksomError
from banksom.months import Month
from banksom.records import Adoption
from banksom.settings import Settings
from banksom.workspace import Workspace
from banksom.workspace.manifest import read_manifest
from banksom.workspace.models import (
    KnownModel,
    add_adoption,
    keep_model,
    known_models,
    pending_adoption,
    read_adoptions,
)

State = Literal["standing", "adopted", "candidate", "earlier"]


@dataclass(frozen=True)
class ListedModel:
    id: str
    k: int
    fitted: str
    state: State
    months: list[str]
    """The published ones that it labels."""
    names: dict[int, str]
    adoptions: list[Adoption]


def list_models(workspace: Workspace) -> list[ListedModel]:
    labelled, adoptions = _labelled(workspace), read_adoptions(workspace)
    states: dict[str, State] = {}
    if pending := pending_adoption(workspace):
        states[pending.model] = "adopted"
    if labelled:
        states[labelled[max(labelled)]] = "standing"
    return [
        ListedModel(
            id,
            known.record.k,
            known.record.fitted,
            states.get(id, "earlier" if known.record.last_run else "candidate"),
            [month for month, model in labelled.items() if model == id],
            known.record.names,
            [each for each in adoptions if each.model == id],
        )
        for id, known in known_models(workspace).items()
    ]


def _labelled(workspace: Workspace) -> dict[str, str]:
    """Each published month's model."""
    manifests = (read_manifest(workspace.published(m)) for m in workspace.published_months())
    return {manifest.month: manifest.model.id for manifest in manifests if manifest}


def adopt_model(
    settings: Settings, workspace: Workspace, name: str, by: str, note: str = ""
) -> Adoption:
    """One rename of the log does it. Needs the lock."""
    from banksom.tracking.history import load_known  # numba is slow to import
    from banksom.tracking.overrides import can_override, differences

    known = _find(workspace, name)
    model, folder = load_known(known)
    overrides = differences(settings, model)
    obstacles = [key for key in overrides if not can_override(key)]
    if model.horizon not in settings.features.horizons:
        obstacles.append("features.horizons")
    if obstacles:
        raise BanksomError(
            f"The model {known.record.id} was fitted to other features than the settings now "
            f"give: {', '.join(obstacles)} changed. Set that back first, or make a new candidate "
            "with `banksom compare`."
        )
    labelled = _labelled(workspace)
    following: list[Month] = [month + 1 for month in workspace.published_months()]
    adoption = Adoption(
        model=known.record.id,
        k=model.k,
        by=by,
        at=datetime.now(UTC).isoformat(timespec="seconds"),
        from_month=str(max([model.month, *following])),
        replaces=labelled[max(labelled)] if labelled else None,
        note=note,
        overrides=overrides,
    )
    keep_model(workspace, known.record, folder)
    add_adoption(workspace, adoption)
    return adoption


def _find(workspace: Workspace, name: str) -> KnownModel:
    """By its id, or by the start of it or of its digest."""
    name, known = name.strip().lower(), known_models(workspace)
    found = [id for id in known if name and (id.startswith(name) or id[8:].startswith(name))]
    if len(found) == 1:
        return known[found[0]]
    if found:
        raise BanksomError(f"{name!r} fits {len(found)} models: {', '.join(found)}. Give one.")
    raise BanksomError(f"{workspace.root} has no model {name!r}. `banksom models` lists them.")
