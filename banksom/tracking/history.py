"""What a run takes from the months that are already published, and from the adoptions."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from banksom.errors import BanksomError
from banksom.modelling.model import Model, Segments
from banksom.modelling.stability import read_segments
from banksom.modelling.storage import load_model
from banksom.months import Month
from banksom.records import Adoption, StageResult
from banksom.settings import Settings
from banksom.tracking.overrides import Overrides, lasting, overridden
from banksom.workspace import Workspace
from banksom.workspace.manifest import Manifest, read_manifest
from banksom.workspace.models import MODEL_FILE, KnownModel, known_models, read_adoptions
from banksom.workspace.results import LABELS_FILE, Published


@dataclass(frozen=True)
class History(StageResult):
    month: Month
    earlier: list[Published]
    """The months before this one. An earlier run of this month does not count."""
    own: Manifest | None
    """Of that earlier run, if the month is published."""
    numbering: Published | None
    """Whose numbers and names to take: the previous month's, else this or a later month's."""
    is_refit_asked: bool
    models: dict[str, KnownModel]
    """Those that were ever published, if they were fitted by this month, and the adopted one."""
    adoptions: list[Adoption]
    """Those that count from this month or an earlier one."""
    overrides: Overrides
    adoption: Adoption | None = None
    """The one that takes effect in this month."""

    @property
    def previous(self) -> Published | None:
        return self.earlier[-1] if self.earlier else None

    @property
    def due_adoption(self) -> Adoption | None:
        """The last one, if no earlier month was published under it."""
        since = str(self.previous.month) if self.previous else ""
        return next((each for each in self.adoptions[-1:] if each.from_month > since), None)

    def standing_model(self) -> Model | None:
        if self.adoption:
            return load_known(self.models[self.adoption.model])[0]
        try:
            return load_model(self.previous.folder / MODEL_FILE) if self.previous else None
        except BanksomError:
            if self.is_refit_asked:
                return None
            raise

    def in_force(self, settings: Settings) -> Settings:
        model = self.standing_model() if self.overrides else None
        return overridden(settings, model, self.overrides) if model else settings

    def had_drifted(self) -> bool:
        """Whether last month found drift from the model that still stands."""
        last = self.previous and self.previous.manifest
        return bool(last and last.drift and last.drift.drifted and not last.model.refitted)

    def segments_of(self, client_ids: pa.ChunkedArray) -> Segments:
        if self.numbering is None:
            return np.zeros(len(client_ids), np.int16)
        return read_segments(self.numbering.verified(LABELS_FILE), client_ids)


def read_history(
    settings: Settings, workspace: Workspace, month: Month, is_refit_asked: bool
) -> History:
    published = [
        Published(each, workspace.published(each)) for each in workspace.published_months()
    ]
    earlier, known = [each for each in published if each.month < month], known_models(workspace)
    history = History(
        month,
        earlier,
        read_manifest(workspace.published(month)),
        next(iter(earlier[-1:] or published), None),
        is_refit_asked,
        {id: m for id, m in known.items() if m.record.last_run and m.record.fitted <= str(month)},
        [each for each in read_adoptions(workspace) if each.from_month <= str(month)],
        overrides={},
    )
    if is_refit_asked:
        return history
    if adoption := history.due_adoption:
        if adoption.model not in known:
            raise _lost(adoption.model)
        adopted = known[adoption.model]
        if (overrides := lasting(settings, load_known(adopted)[0], adoption.overrides)) is not None:
            models = history.models | {adoption.model: adopted}
            return replace(history, models=models, overrides=overrides, adoption=adoption)
    overrides = history.previous.manifest.model.overrides if history.previous else {}
    if overrides and (standing := history.standing_model()):
        return replace(history, overrides=lasting(settings, standing, overrides) or {})
    return history


def load_known(known: KnownModel) -> tuple[Model, Path]:
    """Its first whole copy, and the folder of that."""
    for folder in known.folders:
        with suppress(BanksomError):
            return load_model(folder / MODEL_FILE), folder
    raise _lost(known.record.id)


def _lost(model: str) -> BanksomError:
    return BanksomError(
        f"Every copy of the model {model} is missing or damaged. Restore runs/ from a backup, "
        "or adopt another model."
    )
