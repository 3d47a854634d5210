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
from banksom.modelling.fitting import Fitted
from banksom.modelling.model import Segments
from banksom.modelling.samples import Fit
from banksom.modelling.storage import load_model
from banksom.records import Stability, StageResult, Support
from banksom.validity.agreement import Agreement, agreement_of_table, contingency


@dataclass(frozen=True)
class FitLabels(StageResult):
    fit: Fit
    file: Path
    """NumPy's, with a segment for each row of the feature files."""


@dataclass(frozen=True)
class Comparison(StageResult):
    fit_labels: Path
    """`client_id`, and a column for each fit."""
    stability: Stability
    support: Support


def read_segments(file: Path, client_ids: pa.ChunkedArray, column: str = "segment") -> Segments:
    """The segments of these clients in a file of labels, and 0 for a client who has none."""
    with pq.ParquetFile(file) as opened:
        labels = opened.read(["client_id", column])
    listed, segments = labels["client_id"].cast(client_ids.type), labels[column]
    if not listed.equals(client_ids):  # a run's own files mostly share their order
        segments = segments.take(pc.index_in(client_ids, value_set=listed))
    return np.asarray(segments.fill_null(0), np.int16)


def label_by_fit(fitted: Fitted, features: FeatureTables, threads: int, work: Path) -> FitLabels:
    model, file = load_model(fitted.model_file), work / f"labels_{fitted.fit.name}.npy"
    chunks = features.map_chunks(model.predict, model.horizon, model.preparation.features, threads)
    np.save(file, np.concatenate(chunks))
    return FitLabels(fitted.fit, file)


def compare_labels(
    client_ids: pa.ChunkedArray, by_fit: list[FitLabels], labels_file: Path, pairs_file: Path
) -> Stability:
    labels = {each.fit: np.load(each.file) for each in by_fit}
    columns = {fit.name: segments for fit, segments in labels.items()}
    pq.write_table(pa.table({"client_id": client_ids, **columns}), labels_file)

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
