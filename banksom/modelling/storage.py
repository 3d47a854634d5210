"""A model on disk: NAME.json, which a person can read, and the arrays in NAME.npz."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from banksom.errors import BanksomError
from banksom.modelling.model import Map, Model
from banksom.modelling.preparation import Column, Preparation
from banksom.months import Month
from banksom.settings.model import Limits

FORMAT_VERSION = 1


def _describe(model: Model) -> dict[str, Any]:
    return {
        "recipe": model.recipe,
        "month": str(model.month),
        "horizon": model.horizon,
        "k": model.k,
        "map": {"rows": model.map.rows, "cols": model.map.cols},
        "outlier_limits": {
            name: limit.model_dump() for name, limit in model.outlier_limits.items()
        },
        "columns": [asdict(column) for column in model.preparation.columns],
    }


def _arrays(model: Model) -> dict[str, Any]:
    return {
        "offset": model.preparation.offset,
        "scale": model.preparation.scale,
        "codebook": model.map.codebook,
        "hits": model.map.hits,
        "centres": model.centres,
        "centre_segments": model.centre_segments,
    }


def model_id(model: Model) -> str:
    """The month of the fit, and a digest of the model's content."""
    digest = hashlib.sha256(json.dumps(_describe(model)).encode())
    for array in _arrays(model).values():
        digest.update(array.tobytes())
    return f"{model.month}-{digest.hexdigest()[:12]}"


def save_model(model: Model, path: Path) -> None:
    """Write the JSON file `path`, and the arrays beside it."""
    path.parent.mkdir(exist_ok=True)
    description = {"format": FORMAT_VERSION, "id": model_id(model), **_describe(model)}
    path.write_text(json.dumps(description, indent=2), encoding="utf-8")
    np.savez(path.with_suffix(".npz"), **_arrays(model))


def load_model(path: Path) -> Model:
    try:
        description = json.loads(path.read_bytes())
        if description["format"] > FORMAT_VERSION:
            raise BanksomError(f"{path} was written by a newer banksom. Upgrade to use it.")
        with path.with_suffix(".npz").open("rb") as file:
            model = _assemble(description, dict(np.load(file, allow_pickle=False)))
        if model_id(model) != description["id"]:
            raise ValueError("the content does not match the id")
    except (OSError, EOFError, BadZipFile, ValueError, KeyError, TypeError) as error:
        raise BanksomError(
            f"The model {path} or its .npz file is missing or damaged ({type(error).__name__}). "
            "Restore both from a backup, or run that month again with --refit."
        ) from None
    return model


def _assemble(description: dict[str, Any], arrays: dict[str, Any]) -> Model:
    columns = tuple(Column(**column) for column in description["columns"])
    return Model(
        recipe=description["recipe"],
        month=Month.parse(description["month"]),
        horizon=description["horizon"],
        outlier_limits={name: Limits(**x) for name, x in description["outlier_limits"].items()},
        preparation=Preparation(columns, arrays["offset"], arrays["scale"]),
        map=Map(**description["map"], codebook=arrays["codebook"], hits=arrays["hits"]),
        centres=arrays["centres"],
        centre_segments=arrays["centre_segments"],
    )
