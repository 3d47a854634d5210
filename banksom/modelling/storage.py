"""A model on disk: NAME.json, which a person can read, and the arrays in NAME.npz."""

import hashlib
import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from banksom.errors import BanksomError
from banksom.modelling.model import Baseline, Cut, Map, Model
from banksom.modelling.preparation import Column, Preparation
from banksom.months import Month
from banksom.settings.model import Limits

FORMAT_VERSION = 1


def _describe(model: Model) -> dict[str, Any]:
    merges = {str(old): new for old, new in model.merges.items()}
    return {
        "recipe": model.recipe,
        "month": str(model.month),
        "horizon": model.horizon,
        "k": model.k,
        "settings": model.settings,
        "map": {"rows": model.map.rows, "cols": model.map.cols, "topology": model.map.topology},
        "variance": model.variance,
        "outlier_limits": {name: x.model_dump() for name, x in model.outlier_limits.items()},
        "clip": model.preparation.clip,
        "columns": [_filled(asdict(column)) for column in model.preparation.columns],
        "splits": {str(whole): _describe(split) for whole, split in model.splits.items()},
    } | _filled({"chosen_recipe": model.chosen_recipe, "merges": merges or None})


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    """A field that a release adds must not change the digest of a model without it."""
    return {key: value for key, value in values.items() if value is not None}


def _arrays(model: Model, prefix: str = "") -> dict[str, Any]:
    own = {
        "offset": model.preparation.offset,
        "scale": model.preparation.scale,
        "projection": model.preparation.projection,
        "codebook": model.map.codebook,
        "hits": model.map.hits,
        "metric": model.cut.metric,
        "centres": model.cut.centres,
        "centre_segments": model.cut.clusters,
    }
    if model.baseline:
        own |= {f"baseline_{name}": array for name, array in vars(model.baseline).items()}
    arrays = {prefix + name: array for name, array in own.items() if array is not None}
    for whole, split in model.splits.items():
        arrays |= _arrays(split, f"split{whole}_")
    return arrays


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


def load_model(path: Path | str) -> Model:
    path = Path(path)
    try:
        description = json.loads(path.read_bytes())
        if description["format"] > FORMAT_VERSION:
            raise BanksomError(f"{path} was written by a newer banksom. Upgrade to use it.")
        with path.with_suffix(".npz").open("rb") as file:
            model = _assemble(description, dict(np.load(file, allow_pickle=False)))
        if model_id(model) != description["id"]:
            raise ValueError("the content does not match the id")
    except (OSError, EOFError, BadZipFile, ValueError, KeyError, TypeError):
        raise BanksomError(
            f"The model {path} or its .npz file is missing or damaged. "
            "Restore both from a backup, or run with --refit."
        ) from None
    return model


def _assemble(description: dict[str, Any], stored: dict[str, Any], prefix: str = "") -> Model:
    arrays = {name.removeprefix(prefix): stored[name] for name in stored if name.startswith(prefix)}
    baseline = {field.name: arrays.get(f"baseline_{field.name}") for field in fields(Baseline)}
    return Model(
        recipe=description["recipe"],
        month=Month.parse(description["month"]),
        horizon=description["horizon"],
        settings=description["settings"],
        outlier_limits={name: Limits(**x) for name, x in description["outlier_limits"].items()},
        preparation=Preparation(
            columns=tuple(Column(**column) for column in description["columns"]),
            offset=arrays["offset"],
            scale=arrays["scale"],
            clip=description["clip"],
            projection=arrays.get("projection"),
        ),
        map=Map(**description["map"], codebook=arrays["codebook"], hits=arrays["hits"]),
        cut=Cut(arrays["centres"], arrays["centre_segments"], arrays.get("metric")),
        variance=description["variance"],
        chosen_recipe=description.get("chosen_recipe"),
        baseline=Baseline(*map(np.asarray, baseline.values()))
        if "baseline_sizes" in arrays
        else None,
        splits={
            int(whole): _assemble(split, stored, f"split{whole}_")
            for whole, split in description["splits"].items()
        },
        merges={int(old): new for old, new in description.get("merges", {}).items()},
    )
