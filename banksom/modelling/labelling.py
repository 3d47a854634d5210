"""The published model, and labels.parquet."""

from pathlib import Path

import numpy as np

from banksom.modelling.features import client_ids, read_chunks
from banksom.modelling.fitting import fit_path
from banksom.modelling.model import Model
from banksom.modelling.outliers import is_outlier
from banksom.modelling.samples import Fit, published_fit
from banksom.modelling.stability import fit_labels
from banksom.modelling.storage import load_model, model_id, save_model
from banksom.run import Run


def labels_path(run: Run) -> Path:
    return run.folder / "labels.parquet"


def write_labels(run: Run, fits: list[Fit]) -> Model:
    fit = published_fit(run.settings, fits)
    model = load_model(fit_path(run, fit))
    segments = fit_labels(run, fit)
    chunks = read_chunks(run, model.horizon, model.features)
    outliers = np.concatenate([is_outlier(chunk, model.outlier_limits) for chunk in chunks])
    assigned = client_ids(run).append_column("segment", [segments])
    with run.connect() as database:
        database.view("clients", [run.clients])
        database.connection.register("assigned", assigned.append_column("is_outlier", [outliers]))
        database.write("modelling/labels", labels_path(run))
    save_model(model, run.folder / "model.json")
    run.note(
        "model",
        {
            "id": model_id(model),
            "fit": fit.name,
            "month": str(model.month),
            "recipe": model.recipe,
            "horizon": model.horizon,
            "k": model.k,
            "outliers": int(outliers.sum()),
        },
    )
    sizes = np.bincount(segments, minlength=model.k + 1)[1:].tolist()
    run.note(
        "segments",
        [
            {"segment": number, "clients": size, "share": size / len(segments)}
            for number, size in enumerate(sizes, start=1)
        ],
    )
    return model
