"""What a run takes from the months that are already published."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.modelling.model import Model, Segments
from banksom.modelling.storage import load_model
from banksom.months import Month
from banksom.run import Run


@dataclass(frozen=True)
class Published:
    month: Month
    folder: Path

    @property
    def labels(self) -> Path:
        return self.folder / "labels.parquet"

    @cached_property
    def manifest(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "manifest.json").read_bytes()))
        except (OSError, ValueError):
            raise self._damaged("manifest.json") from None

    @property
    def wholes(self) -> dict[int, int]:
        """For each segment, the one that it is a part of, or else itself."""
        return {s["segment"]: s["part_of"] or s["segment"] for s in self.manifest["segments"]}

    @property
    def measured_names(self) -> dict[int, str]:
        names = self.manifest.get("names", {}).get("measured", {})
        return {int(segment): name for segment, name in names.items()}

    def segments_of(self, client_ids: pa.ChunkedArray) -> Segments:
        try:
            with pq.ParquetFile(self.labels) as file:
                labels = file.read(["client_id", "segment"])
        except (OSError, pa.ArrowException):
            raise self._damaged(self.labels.name) from None
        rows = pc.index_in(client_ids, value_set=labels["client_id"].cast(client_ids.type))
        return np.asarray(labels["segment"].take(rows).fill_null(0), np.int16)

    def _damaged(self, name: str) -> BanksomError:
        return BanksomError(
            f"{self.folder / name} is missing or damaged, and segment numbers carry on from it. "
            f"Restore it from a backup, or remove {self.folder} and run {self.month} again."
        )


def previous_result(run: Run) -> Published | None:
    """The latest month before this one. An earlier run of this month does not count."""
    earlier = [month for month in run.workspace.published_months() if month < run.month]
    return _published(run, earlier[-1]) if earlier else None


def numbering_result(run: Run) -> Published | None:
    """Whose numbers and names to take: the previous month's, else this or a later month's."""
    months = run.workspace.published_months()
    return previous_result(run) or (_published(run, months[0]) if months else None)


def standing_model(run: Run) -> Model | None:
    previous = previous_result(run)
    try:
        return load_model(previous.folder / "model.json") if previous else None
    except BanksomError:
        if run.refit:
            return None
        raise


def _published(run: Run, month: Month) -> Published:
    return Published(month, run.workspace.published(month))
