"""The month's main decision: whether the standing model stays, and why."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.modelling.fitting import Fitted, shaping_settings
from banksom.modelling.model import Model, Segments
from banksom.modelling.samples import Fit, Samples, published_horizon
from banksom.modelling.stability import Comparison, read_fit_labels
from banksom.modelling.storage import load_model, model_id, save_model
from banksom.records import DriftReport, StageResult, Support
from banksom.settings import Settings
from banksom.tracking.drift import FLOORS, measure_drift, take_baseline
from banksom.tracking.history import History
from banksom.tracking.matching import continuations, ids_of, numbers_after, wholes
from banksom.tracking.merging import with_merges
from banksom.tracking.rebuilding import earlier_decision, earlier_fit
from banksom.tracking.splitting import with_splits

ASKED = "A refit was asked for."


@dataclass(frozen=True)
class Review(StageResult):
    """The standing model against this month: its drift, or else why it cannot label it."""

    drift: DriftReport | None = None
    obstacle: str = ""


@dataclass(frozen=True)
class ChosenModel(StageResult):
    file: Path
    fit: Fit
    refitted: bool
    reason: str
    standing_segments: list[int]
    """Those that the standing model defines as before, however many of their clients moved."""


def review_standing(
    settings: Settings, history: History, samples: Samples, k: int | None, fresh: list[Model]
) -> Review:
    """`k` is None while it is still to be chosen. `fresh` are the published horizon's new fits."""
    standing, horizon = history.standing_model(), published_horizon(settings)
    if standing is None or standing.baseline is None:
        return Review(obstacle=ASKED if history.previous else "No earlier month has a model.")
    then = {"model.recipe": standing.recipe, "the horizon": standing.horizon, **standing.settings}
    now = {"model.recipe": settings.model.recipe, "the horizon": horizon}
    now |= shaping_settings(settings, horizon)
    if changed := [name for name in now | then if now.get(name) != then.get(name)]:
        return Review(obstacle=f"The settings changed since the last fit: {', '.join(changed)}.")
    sample = samples.read(horizon)
    if gone := [name for name in standing.features if name not in sample]:
        named = ", ".join(gone[:3]) + (f" and {len(gone) - 3} more" if len(gone) > 3 else "")
        return Review(obstacle=f"The last model needs features that are now absent: {named}.")
    if k not in (None, len(standing.numbers)) and not automatic_k(settings, history):
        return Review(obstacle=f"K changed from {len(standing.numbers)} to {k}.")
    return Review(measure_drift(standing, standing.baseline, sample, fresh, settings.model.drift))


def automatic_k(settings: Settings, history: History) -> int | None:
    """The standing model's K, if the evidence chose it and the settings still leave it so."""
    last = history.previous and history.previous.manifest
    if not (settings.model.k == "auto" and last and last.k_choice and last.k_choice.automatic):
        return None
    k = len({n for each in last.segments for n in (each.part_of or each.segment, *each.merged)})
    fewest, most = settings.model.k_range
    return k if fewest <= k <= most else None


def decide(
    settings: Settings, history: History, review: Review, support: Support | None = None
) -> tuple[bool, str]:
    """Whether this month's fit replaces the standing model, and the reason."""
    if review.drift is None:
        return True, review.obstacle
    if history.is_refit_asked:
        return True, ASKED
    if adoption := history.adoption:
        return False, f"It was adopted by {adoption.by} on {adoption.at[:10]}."
    if settings.model.refit == "always":
        return True, 'model.refit is "always".'
    if settings.model.refit == "on-drift" and (
        then := earlier_decision(settings, history, review.drift)
    ):
        return then.refitted, then.reason
    if not review.drift.drifted:
        return False, "No measure of drift is past its limit."
    exceeded = [each for each in review.drift.measures if each.exceeded]
    findings = "; ".join(
        f"{m.words}: {m.value:.3g} ({'floor' if m.measure in FLOORS else 'limit'} {m.limit:.3g})"
        for m in exceeded
    )
    if settings.model.refit == "never":
        return False, f'model.refit is "never", despite drift: {findings}.'
    if settings.model.refit == "on-approval":
        return False, f'model.refit is "on-approval", and there is drift: {findings}.'
    if not history.had_drifted():
        return False, f"Drift brings a refit only in its second month in a row: {findings}."
    if support and not support.supported:
        return False, f"The data does not support this month's fit, despite drift: {findings}."
    return True, f"The clients have drifted: {findings}."


def awaits_approval(settings: Settings, history: History, review: Review) -> bool:
    """Whether this month's drift makes a candidate."""
    has_drifted = bool(review.drift and review.drift.drifted)
    is_free = not (history.adoption or history.is_refit_asked)
    return settings.model.refit == "on-approval" and has_drifted and is_free


def choose_model(
    settings: Settings,
    history: History,
    review: Review,
    fitted: Fitted,
    comparison: Comparison,
    samples: Samples,
    file: Path,
    is_refit_new: bool,
) -> ChosenModel:
    """Keep or replace the standing model, give its segments their numbers, split and merge."""
    fit, standing = fitted.fit, history.standing_model()
    is_replaced, reason = decide(settings, history, review, comparison.support)
    if standing and not is_replaced:
        model = standing
    else:
        fresh, sample = load_model(fitted.model_file), samples.read(fit.horizon)
        before = earlier_fit(settings, history, fresh, sample, samples.catalogue)
        if before and not is_refit_new:
            model = _as_before(before, history, standing, sample)
            if not np.array_equal(before.cut.centres, fresh.cut.centres):
                reason += " The month keeps the fit that it was published with before."
        else:
            client_ids = pq.read_table(comparison.fit_labels, columns=["client_id"])["client_id"]
            own = read_fit_labels(comparison.fit_labels, [fit])[fit]
            model = _numbered(fresh, own, _earlier(history, client_ids), standing, sample)
        if standing and review.drift and len(standing.numbers) != fit.k:
            reason += f" K changed from {len(standing.numbers)} to {fit.k}."
    if (due := history.due_adoption) and not (history.adoption or history.is_refit_asked):
        reason += f" The adoption of {due.model} has lapsed, because the settings changed after it."
    merged = with_merges(settings, model)
    final = with_splits(settings, history.month, merged, samples, history.segments_of)
    save_model(final, file)
    if not (history.previous and history.previous.manifest.model.id == model_id(model)):
        return ChosenModel(file, fit, is_replaced, reason, [])
    unchanged = [number for number in model.segments if number in final.segments]
    if model_id(final) != model_id(merged):
        unchanged = [number for number in unchanged if number not in model.part_of | final.part_of]
    return ChosenModel(file, fit, is_replaced, reason, unchanged)


def _earlier(history: History, client_ids: pa.ChunkedArray) -> Segments:
    labels = history.segments_of(client_ids)
    return wholes(labels, history.numbering.manifest.segments) if history.numbering else labels


def _numbered(
    model: Model, own: Segments, earlier: Segments, standing: Model | None, sample: pd.DataFrame
) -> Model:
    model = model.renumbered(numbers_after(model, own, earlier, standing, sample))
    return replace(model, baseline=take_baseline(model, sample))


def _as_before(
    model: Model, history: History, standing: Model | None, sample: pd.DataFrame
) -> Model:
    """With the numbers that it had, unless the month before has others now."""
    if history.previous is None:
        return model
    whole = replace(model, splits={}, merges={})
    own, earlier = whole.predict(sample), _earlier(history, ids_of(sample))
    continues = continuations(model.merged(own), earlier)
    if all(new == old or old not in model.segments for new, old in continues.items()):
        return model
    return _numbered(whole, own, earlier, standing, sample)
