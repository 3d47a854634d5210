"""The month's main decision: whether the standing model stays, and why."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from banksom.modelling.fitting import Fitted, shaping_settings
from banksom.modelling.model import Model
from banksom.modelling.samples import Fit, Samples, published_horizon
from banksom.modelling.stability import Comparison, read_segments
from banksom.modelling.storage import load_model, model_id, save_model
from banksom.records import DriftReport, StageResult, Support
from banksom.settings import Settings
from banksom.tracking.drift import measure_drift, take_baseline
from banksom.tracking.history import History
from banksom.tracking.matching import best_numbers
from banksom.tracking.merging import with_merges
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
    if standing is None or standing.baseline is None or history.previous is None:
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
    if settings.model.refit == "always":
        return True, 'model.refit is "always".'
    if not review.drift.drifted:
        return False, "No measure of drift is past its limit."
    exceeded = [each for each in review.drift.measures if each.exceeded]
    findings = "; ".join(f"{m.words}: {m.value:.3g} (limit {m.limit:.3g})" for m in exceeded)
    if settings.model.refit == "never":
        return False, f'model.refit is "never", despite drift: {findings}.'
    if not history.had_drifted():
        return False, f"Drift brings a refit only in its second month in a row: {findings}."
    if support and not support.supported:
        return False, f"The data does not support this month's fit, despite drift: {findings}."
    return True, f"The clients have drifted: {findings}."


def choose_model(
    settings: Settings,
    history: History,
    review: Review,
    candidate: Fitted,
    comparison: Comparison,
    samples: Samples,
    file: Path,
) -> ChosenModel:
    """Keep or replace the standing model, give its segments their numbers, split and merge."""
    fit, standing = candidate.fit, history.standing_model()
    is_replaced, reason = decide(settings, history, review, comparison.support)
    fresh, sample = load_model(candidate.model_file), samples.read(fit.horizon)
    if standing and not is_replaced:
        model = standing
    else:
        model = fresh
        client_ids = pq.read_table(comparison.fit_labels, columns=["client_id"])["client_id"]
        earlier = np.array(history.parents(), np.int16)[history.segments_of(client_ids)]
        if standing and standing.merges and {*standing.features} <= {*sample}:
            # The labels no longer tell the merged segments apart, but their model does.
            own, earlier = (m.segments_at(m.preparation.apply(sample)) for m in (model, standing))
        else:
            own = read_segments(comparison.fit_labels, client_ids, fit.name)
        if earlier.any():
            model = model.renumbered(best_numbers(own, earlier, model.numbers, model.numbers))
        model = replace(model, baseline=take_baseline(model, sample))
        if standing and review.drift and len(standing.numbers) != fit.k:
            reason += f" K changed from {len(standing.numbers)} to {fit.k}."
    final = with_splits(settings, fresh.month, with_merges(settings, model), samples, history)
    save_model(final, file)
    unchanged = [number for number in model.segments if number in final.segments]
    if model_id(replace(final, merges=model.merges)) != model_id(model):
        unchanged = [number for number in unchanged if number not in model.part_of | final.part_of]
    return ChosenModel(file, fit, is_replaced, reason, [] if is_replaced else unchanged)
