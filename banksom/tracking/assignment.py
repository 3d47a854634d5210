"""Each eligible client's segment, and how the segments carry on from the earlier ones."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from banksom.features.store import FeatureTables
from banksom.io.parquet import parquet_writer
from banksom.modelling.model import Model, Segments
from banksom.modelling.outliers import is_outlier
from banksom.modelling.preparation import Matrix
from banksom.modelling.samples import Samples, list_fits
from banksom.modelling.stability import Comparison, read_fit_labels
from banksom.modelling.storage import load_model, model_id
from banksom.records import (
    Matching,
    Migration,
    ModelSummary,
    Provisional,
    SegmentSummary,
    StageResult,
)
from banksom.settings import Settings
from banksom.tracking.decision import ChosenModel
from banksom.tracking.history import History
from banksom.tracking.matching import continuations, jaccards
from banksom.tracking.migration import write_migration
from banksom.tracking.provisional import place_joiners
from banksom.tracking.splitting import part_jaccards
from banksom.workspace.manifest import Manifest

WEAK_JACCARD = 0.6
"""Below this a cluster is not to be trusted (Hennig 2007)."""


@dataclass(frozen=True)
class Assignment(StageResult):
    file: Path
    """`client_id`, `segment`, `confidence` and `is_outlier`."""
    joiners: Path
    """`client_id` and `provisional_segment`."""
    provisional: list[Provisional]
    model: ModelSummary
    segments: list[SegmentSummary]
    inherited_names: dict[int, str]
    colours: dict[int, str]
    """Those of a model that comes back. Otherwise each segment carries its colour on."""
    matching: Matching | None
    migration: Migration | None


def assign_segments(
    settings: Settings,
    chosen: ChosenModel,
    features: FeatureTables,
    samples: Samples,
    comparison: Comparison,
    history: History,
    folder: Path,
    work: Path,
) -> Assignment:
    model, ids = load_model(chosen.file), features.client_ids()

    def assign(chunk: pd.DataFrame) -> tuple[Segments, Matrix, NDArray[np.bool_]]:
        return *model.assign(chunk), is_outlier(chunk, model.outlier_limits)

    chunks = features.map_chunks(assign, model.horizon, model.features, settings.resources.threads)
    segments, confidence, outliers = map(np.concatenate, zip(*chunks, strict=True))
    file = work / "assigned.parquet"
    with parquet_writer(file) as write:
        names = ["client_id", "segment", "confidence", "is_outlier"]
        write(pa.table([ids, segments, confidence, outliers], names))

    earlier, same = history.segments_of(ids), chosen.standing_segments
    others = np.where(np.isin(segments, same) | np.isin(earlier, same), 0, segments)
    continues = continuations(others, earlier) | {number: number for number in same}

    is_new = model.month == history.month
    fits = [fit for fit in list_fits(settings, chosen.fit.k) if fit != chosen.fit or not is_new]
    by_fit = [*read_fit_labels(comparison.fit_labels, fits).values()]
    firmness = mean_jaccards(model, segments, by_fit) | part_jaccards(settings, model, samples)
    summaries = summarise(model, segments, confidence, continues, firmness)
    stays = history.previous and history.previous.manifest.model.id == model_id(model)
    known = None if stays else history.models.get(model_id(model))
    earlier_names = inherited_names(
        summaries, history.numbering.manifest if history.numbering else None
    )
    return Assignment(
        file=file,
        joiners=work / "joiners.parquet",
        provisional=place_joiners(model, features, work / "joiners.parquet"),
        model=ModelSummary(
            id=model_id(model),
            fit=chosen.fit.name,
            month=str(model.month),
            recipe=model.recipe,
            horizon=model.horizon,
            k=model.k,
            outliers=int(outliers.sum()),
            refitted=chosen.refitted,
            reason=chosen.reason,
            adopted=bool(history.adoption) and not chosen.refitted,
            overrides=history.overrides,
        ),
        segments=summaries,
        inherited_names=known.record.names if known else earlier_names,
        colours=known.record.colours if known else {},
        matching=_matching(model, history, continues),
        migration=write_migration(
            history.previous, segments, earlier, continues, folder / "migration.csv"
        ),
    )


def mean_jaccards(model: Model, segments: Segments, by_fit: list[Segments]) -> dict[int, float]:
    """Each unsplit segment's Jaccard index with its best match, as a mean over the fits."""
    highest = model.segments[-1]
    best = [jaccards(segments, _merged(model, segments, x), highest).max(axis=1) for x in by_fit]
    unsplit = [number for number in model.segments if number not in model.part_of]
    return {number: float(np.mean([x[number] for x in best])) for number in unsplit if best}


def _merged(model: Model, segments: Segments, labels: Segments) -> Segments:
    """Another fit's labels, with the clusters joined that lie mostly in one merged segment."""
    for number in set(model.merges.values()):
        sizes = np.bincount(labels)
        inside = np.bincount(labels[segments == number], minlength=len(sizes))
        if len(clusters := np.flatnonzero(inside > sizes / 2)):
            labels = np.where(np.isin(labels, clusters), clusters[0], labels)
    return labels


def summarise(
    model: Model,
    segments: Segments,
    confidence: Matrix,
    continues: dict[int, int],
    firmness: dict[int, float],
) -> list[SegmentSummary]:
    sizes = np.bincount(segments, minlength=model.segments[-1] + 1).tolist()
    confidences = np.bincount(segments, confidence, len(sizes)).tolist()
    return [
        SegmentSummary(
            segment=number,
            clients=sizes[number],
            share=sizes[number] / len(segments),
            confidence=confidences[number] / sizes[number] if sizes[number] else None,
            jaccard=firmness.get(number),
            weak=firmness.get(number, 1) < WEAK_JACCARD,
            part_of=model.part_of.get(number),
            continues=continues.get(number),
            merged=[other for other, into in model.merges.items() if into == number],
        )
        for number in model.segments
    ]


def inherited_names(segments: list[SegmentSummary], earlier: Manifest | None) -> dict[int, str]:
    """A name carries on with its segment, unless a split or a merge has just changed that."""
    if earlier is None:
        return {}
    then, now = _make_ups(earlier.segments), _make_ups(segments)
    return {
        each.segment: earlier.names.measured[each.continues]
        for each in segments
        if each.continues and now[each.segment] == then.get(each.continues)
    }


def _make_ups(segments: list[SegmentSummary]) -> dict[int, tuple[int, list[int]]]:
    """For each segment, the parts of its whole and the segments that it holds."""
    wholes = [each.part_of or each.segment for each in segments]
    return {s.segment: (wholes.count(s.part_of or s.segment), s.merged) for s in segments}


def _matching(model: Model, history: History, continues: dict[int, int]) -> Matching | None:
    if history.numbering is None:
        return None
    earlier = [each.segment for each in history.numbering.manifest.segments]
    return Matching(
        month=str(history.numbering.month),
        new=[number for number in model.segments if number not in continues],
        gone=[old for old in earlier if old not in continues.values()],
        renumbered=[{"from": old, "to": new} for new, old in continues.items() if new != old],
    )
