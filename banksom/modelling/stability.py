"""Every eligible client labelled by every fit, and how far the fits agree."""

from dataclasses import asdict, dataclass, fields
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.features.store import FeatureTables
from banksom.io.parquet import parquet_writer
from banksom.modelling.fitting import Fitted
from banksom.modelling.model import Segments
from banksom.modelling.samples import Fit
from banksom.modelling.screening import predict_many
from banksom.modelling.storage import load_model
from banksom.records import Stability, StageResult, Support
from banksom.settings.resources import Resources
from banksom.validity.agreement import Agreement, agreement_of_table, contingency
from banksom.workers import spread


@dataclass(frozen=True)
class FitLabels(StageResult):
    fits: list[Fit]
    file: Path
    """`client_id`, and a column for each fit."""


@dataclass(frozen=True)
class Comparison(StageResult):
    fit_labels: Path
    """`client_id`, and a column for each fit."""
    stability: Stability
    support: Support


def read_fit_labels(file: Path, fits: list[Fit]) -> dict[Fit, Segments]:
    """In the order of the features' clients."""
    table = pq.read_table(file, columns=[fit.name for fit in fits])
    return {fit: table[fit.name].to_numpy() for fit in fits}


def read_segments(file: Path, client_ids: pa.ChunkedArray) -> Segments:
    """The segments of these clients in a file of labels, and 0 for a client who has none."""
    with pq.ParquetFile(file) as opened:
        labels = opened.read(["client_id", "segment"])
    listed, segments = labels["client_id"].cast(client_ids.type), labels["segment"]
    if not listed.equals(client_ids):  # a run's own files mostly share their order
        segments = segments.take(pc.index_in(client_ids, value_set=listed))
    return np.asarray(segments.fill_null(0), np.int16)


def label_by_fits(
    fitted: list[Fitted], features: FeatureTables, resources: Resources, file: Path
) -> FitLabels:
    """The fits of a horizon share one reading of its features."""
    models = {each.fit.name: load_model(each.model_file) for each in fitted}

    def label(part: tuple[int, int], resources: Resources) -> dict[str, Segments]:
        horizon, row_group = part
        own = {name: model for name, model in models.items() if model.horizon == horizon}
        names = [*dict.fromkeys(n for model in own.values() for n in model.preparation.features)]
        chunks = [*features.chunks(horizon, names, resources.threads, [row_group])]
        return {
            name: np.concatenate([predict_many(model, chunk) for chunk in chunks])
            for name, model in own.items()
        }

    horizons = dict.fromkeys(each.fit.horizon for each in fitted)
    parts = [(h, group) for h in horizons for group in range(features.count_row_groups(h))]
    columns: dict[str, list[Segments]] = {name: [] for name in models}
    for labels in spread("label by the fits", label, parts, resources):
        for name, segments in labels.items():
            columns[name].append(segments)
    table = {name: np.concatenate(pieces) for name, pieces in columns.items()}
    with parquet_writer(file) as write:
        write(pa.table({"client_id": features.client_ids(), **table}))
    return FitLabels([each.fit for each in fitted], file)


def compare_labels(by_fits: FitLabels, pairs_file: Path) -> Stability:
    labels = read_fit_labels(by_fits.file, by_fits.fits)
    pairs = {
        (a, b): agreement_of_table(contingency(labels[a], labels[b], (a.k + 1, b.k + 1)))
        for a, b in combinations(labels, 2)
    }
    rows = [{"a": a.name, "b": b.name, **asdict(indices)} for (a, b), indices in pairs.items()]
    header = ["a", "b", *(field.name for field in fields(Agreement))]
    pd.DataFrame(rows, columns=header).to_csv(pairs_file, index=False)

    samples = [x.adjusted_rand for (a, b), x in pairs.items() if a.horizon == b.horizon]
    horizons = [x.adjusted_rand for (a, b), x in pairs.items() if a.horizon != b.horizon]
    return Stability(
        *(float(np.mean(values)) if values else None for values in (samples, horizons))
    )
