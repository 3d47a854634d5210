"""What a run takes from the months that are already published."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from banksom.errors import BanksomError
from banksom.modelling.model import Model, Segments
from banksom.modelling.stability import read_segments
from banksom.modelling.storage import load_model
from banksom.months import Month
from banksom.records import StageResult
from banksom.workspace import Workspace
from banksom.workspace.results import Published

LABELS_FILE = "labels.parquet"
MODEL_FILE = "model.json"


@dataclass(frozen=True)
class History(StageResult):
    earlier: list[Published]
    """The months before this one. An earlier run of this month does not count."""
    numbering: Published | None
    """Whose numbers and names to take: the previous month's, else this or a later month's."""
    is_refit_asked: bool

    @property
    def previous(self) -> Published | None:
        return self.earlier[-1] if self.earlier else None

    def standing_model(self) -> Model | None:
        try:
            return load_model(self.previous.folder / MODEL_FILE) if self.previous else None
        except BanksomError:
            if self.is_refit_asked:
                return None
            raise

    def had_drifted(self) -> bool:
        """Whether last month found drift from the model that still stands."""
        last = self.previous and self.previous.manifest
        return bool(last and last.drift and last.drift.drifted and not last.model.refitted)

    def segments_of(self, client_ids: pa.ChunkedArray) -> Segments:
        if self.numbering is None:
            return np.zeros(len(client_ids), np.int16)
        return read_segments(self.numbering.verified(LABELS_FILE), client_ids)

    def parents(self) -> list[int]:
        """By earlier segment number: the segment that it was split from, or else itself."""
        segments = self.numbering.manifest.segments if self.numbering else []
        parents = {each.segment: each.part_of or each.segment for each in segments}
        return [parents.get(number, 0) for number in range(max(parents, default=0) + 1)]


def read_history(workspace: Workspace, month: Month, is_refit_asked: bool) -> History:
    published = [
        Published(each, workspace.published(each)) for each in workspace.published_months()
    ]
    earlier = [each for each in published if each.month < month]
    return History(earlier, next(iter(earlier[-1:] or published), None), is_refit_asked)
