"""The published model, each client's segment, and what the manifest says of them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from banksom.modelling.decision import Decision, decide
from banksom.modelling.drift import take_baseline
from banksom.modelling.features import client_ids, map_chunks
from banksom.modelling.fitting import fit_path
from banksom.modelling.history import Published, numbering_result, previous_result
from banksom.modelling.matching import best_numbers, continuations
from banksom.modelling.migration import write_migration
from banksom.modelling.model import Model, Segments
from banksom.modelling.outliers import is_outlier
from banksom.modelling.preparation import Matrix
from banksom.modelling.samples import Fit, published_fit, read_sample, sample_places
from banksom.modelling.splitting import part_jaccards, with_splits
from banksom.modelling.stability import fit_labels, segment_jaccards
from banksom.modelling.storage import load_model, model_id, save_model
from banksom.profiles.names import name_segments
from banksom.run import Run

WEAK_JACCARD = 0.6
"""Below this a cluster is not to be trusted (Hennig 2007)."""


@dataclass(frozen=True)
class Assignment:
    """The eligible clients, in the order of the feature files."""

    segments: Segments
    confidence: Matrix
    is_outlier: NDArray[np.bool_]


def labels_path(run: Run) -> Path:
    return run.folder / "labels.parquet"


def assigned_segments(run: Run) -> Segments:
    """The published segments in the order of the feature files, for the stages that follow."""
    segments: Segments = np.load(run.work / "segments.npy")
    return segments


def write_labels(run: Run, fits: list[Fit]) -> Model:
    fit = published_fit(run.settings, fits)
    sample = read_sample(run, fit)
    ids = client_ids(run)["client_id"]
    source = numbering_result(run)
    earlier = source.segments_of(ids) if source else np.zeros(len(ids), np.int16)

    decision = decide(run, fits, sample)
    model = decision.kept or _adopt(run, fit, sample, _wholes(earlier, source))
    model = with_splits(run, model, sample, earlier[sample_places(run, fit.sample)])
    save_model(model, run.folder / "model.json")

    assignment = _assign(run, model)
    np.save(run.work / "segments.npy", assignment.segments)
    continues = _continues(model, decision, assignment.segments, earlier)
    _write_table(run, ids, assignment, _name(run, model, assignment, source, continues))
    write_migration(run, assignment.segments, earlier, continues)

    own_fit = None if decision.kept else fit
    jaccards = segment_jaccards(run, model, assignment.segments, [f for f in fits if f != own_fit])
    _note_segments(run, model, assignment, continues, jaccards | part_jaccards(run, model, sample))
    _note_matching(run, model, source, continues)
    _note_model(run, model, fit, decision, assignment)
    return model


def _wholes(segments: Segments, source: Published | None) -> Segments:
    wholes = source.wholes if source else {}
    return np.array([0, *(wholes[number] for number in sorted(wholes))], np.int16)[segments]


def _adopt(run: Run, fit: Fit, sample: pd.DataFrame, earlier: Segments) -> Model:
    """This month's fit, with the numbers that its clients had."""
    model = load_model(fit_path(run, fit))
    if earlier.any():
        numbers = best_numbers(fit_labels(run, fit), earlier, model.numbers, model.numbers)
        model = model.renumbered(numbers)
    return replace(model, baseline=take_baseline(model, sample))


def _assign(run: Run, model: Model) -> Assignment:
    def assign(chunk: pd.DataFrame) -> tuple[Segments, Matrix, NDArray[np.bool_]]:
        return *model.assign(chunk), is_outlier(chunk, model.outlier_limits)

    chunks = map_chunks(run, model.horizon, model.features, assign)
    return Assignment(*map(np.concatenate, zip(*chunks, strict=True)))


def _continues(
    model: Model, decision: Decision, segments: Segments, earlier: Segments
) -> dict[int, int]:
    """A segment of the standing model is itself, however many of its clients have moved."""
    kept = decision.kept
    if kept and model_id(kept) == model_id(model):
        return {number: number for number in range(1, model.k + 1)}
    same = [n for n in kept.numbers if n not in kept.splits | model.splits] if kept else []
    others = np.where(np.isin(segments, same) | np.isin(earlier, same), 0, segments)
    return continuations(others, earlier) | {number: number for number in same}


def _name(
    run: Run,
    model: Model,
    assignment: Assignment,
    source: Published | None,
    continues: dict[int, int],
) -> dict[int, str]:
    """A name carries on with its segment, unless that has just been split or joined again."""
    inherited = {}
    if source:
        names, then = source.measured_names, list(source.wholes.values())
        now = [model.part_of.get(number, number) for number in range(1, model.k + 1)]
        inherited = {
            new: names[old]
            for new, old in continues.items()
            if old in names and now.count(now[new - 1]) == then.count(then[old - 1])
        }
    return name_segments(run, assignment.segments, inherited)


def _write_table(
    run: Run, ids: pa.ChunkedArray, assignment: Assignment, names: dict[int, str]
) -> None:
    tables = {
        "assigned": pa.table({"client_id": ids, **vars(assignment)}),
        "names": pa.table({"segment": list(names), "segment_name": list(names.values())}),
    }
    previous = previous_result(run)
    with run.connect() as database:
        database.view("clients", [run.clients])
        if previous:
            database.view("previous", [previous.labels])
        else:
            tables["previous"] = pa.table({"client_id": ids, "segment": assignment.segments})[:0]
        for name, table in tables.items():
            database.connection.register(name, table)
        database.write("modelling/labels", labels_path(run))


def _note_segments(
    run: Run,
    model: Model,
    assignment: Assignment,
    continues: dict[int, int],
    jaccards: dict[int, float],
) -> None:
    sizes = np.bincount(assignment.segments, minlength=model.k + 1).tolist()
    confidence = np.bincount(assignment.segments, assignment.confidence, model.k + 1).tolist()
    segments = [
        {
            "segment": number,
            "clients": sizes[number],
            "share": sizes[number] / len(assignment.segments),
            "confidence": confidence[number] / sizes[number] if sizes[number] else None,
            "jaccard": jaccards.get(number),
            "weak": jaccards.get(number, 1) < WEAK_JACCARD,
            "part_of": model.part_of.get(number),
            "continues": continues.get(number),
        }
        for number in range(1, model.k + 1)
    ]
    run.note("segments", segments)


def _note_matching(
    run: Run, model: Model, source: Published | None, continues: dict[int, int]
) -> None:
    matching = source and {
        "month": str(source.month),
        "new": [number for number in range(1, model.k + 1) if number not in continues],
        "gone": [number for number in source.wholes if number not in continues.values()],
        "renumbered": [{"from": old, "to": new} for new, old in continues.items() if new != old],
    }
    run.note("matching", matching)


def _note_model(
    run: Run, model: Model, fit: Fit, decision: Decision, assignment: Assignment
) -> None:
    run.note(
        "model",
        {
            "id": model_id(model),
            "fit": fit.name,
            "month": str(model.month),
            "recipe": model.recipe,
            "horizon": model.horizon,
            "k": model.k,
            "outliers": int(assignment.is_outlier.sum()),
            "refitted": decision.kept is None,
            "reason": decision.reason,
        },
    )
