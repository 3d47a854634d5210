"""Every eligible client labelled by every fit, and how far the fits agree."""

from dataclasses import asdict, fields
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from banksom.modelling.features import client_ids, map_chunks
from banksom.modelling.fitting import fit_path
from banksom.modelling.matching import jaccards
from banksom.modelling.model import Model, Segments
from banksom.modelling.samples import Fit
from banksom.modelling.storage import load_model
from banksom.run import Run
from banksom.validity.agreement import Agreement, agreement_of_table, contingency


def label_by_fit(run: Run, fit: Fit) -> None:
    model = load_model(fit_path(run, fit))
    segments = map_chunks(run, fit.horizon, model.preparation.features, model.predict)
    np.save(_labels_path(run, fit), np.concatenate(segments))


def fit_labels(run: Run, fit: Fit) -> Segments:
    segments: Segments = np.load(_labels_path(run, fit))
    return segments


def _labels_path(run: Run, fit: Fit) -> Path:
    return run.work / f"labels_{fit.name}.npy"


def write_stability(run: Run, fits: list[Fit]) -> None:
    labels = {fit: fit_labels(run, fit) for fit in fits}
    table = client_ids(run)
    for fit, segments in labels.items():
        table = table.append_column(fit.name, [segments])
    pq.write_table(table, run.folder / "fit_labels.parquet")

    pairs = {
        (a, b): agreement_of_table(contingency(labels[a], labels[b], (a.k + 1, b.k + 1)))
        for a, b in combinations(fits, 2)
    }
    rows = [{"a": a.name, "b": b.name, **asdict(indices)} for (a, b), indices in pairs.items()]
    columns = ["a", "b", *(field.name for field in fields(Agreement))]
    pd.DataFrame(rows, columns=columns).to_csv(run.folder / "stability.csv", index=False)

    samples = [x.adjusted_rand for (a, b), x in pairs.items() if a.horizon == b.horizon]
    horizons = [x.adjusted_rand for (a, b), x in pairs.items() if a.horizon != b.horizon]
    run.note("stability", {"between_samples": _mean(samples), "between_horizons": _mean(horizons)})


def segment_jaccards(
    run: Run, model: Model, segments: Segments, fits: list[Fit]
) -> dict[int, float]:
    """Each unsplit segment's Jaccard index with its best match, as a mean over `fits`."""
    best = [jaccards(segments, fit_labels(run, fit), model.k).max(axis=1) for fit in fits]
    unsplit = [number for number in model.numbers if number not in model.splits]
    return {number: float(np.mean([x[number] for x in best])) for number in unsplit if best}


def _mean(values: list[float]) -> float | None:
    return float(np.mean(values)) if values else None
