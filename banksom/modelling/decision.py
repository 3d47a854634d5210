"""Whether the standing model stays, and why."""

from dataclasses import asdict, dataclass

import pandas as pd

from banksom.modelling.drift import DriftReport, measure_drift
from banksom.modelling.features import present_features
from banksom.modelling.fitting import fit_path, shaping_settings
from banksom.modelling.history import previous_result, standing_model
from banksom.modelling.model import Model
from banksom.modelling.samples import Fit, published_fit, published_horizon
from banksom.modelling.storage import load_model, model_id
from banksom.run import Run


@dataclass(frozen=True)
class Decision:
    kept: Model | None
    """The standing model, unless this month's fit replaces it."""
    reason: str


def why_unusable(run: Run, standing: Model) -> str | None:
    """What, beside another K, keeps the standing model from labelling this month."""
    horizon = published_horizon(run.settings)
    then = {"model.recipe": standing.recipe, "the horizon": standing.horizon, **standing.settings}
    now = {"model.recipe": run.settings.model.recipe, "the horizon": horizon}
    now |= shaping_settings(run.settings, horizon)
    if changed := [name for name in now if now[name] != then.get(name)]:
        return f"The settings changed since the last fit: {', '.join(changed)}."
    present = present_features(run, horizon)
    if gone := [name for name in standing.features if name not in present]:
        more = f" and {len(gone) - 3} more" if len(gone) > 3 else ""
        return f"The last model needs features that are now absent: {', '.join(gone[:3])}{more}."
    return None


def decide(run: Run, fits: list[Fit], sample: pd.DataFrame) -> Decision:
    """Also records the drift, which is measured even where the settings leave no choice."""
    run.note("drift", None)
    standing, fit = standing_model(run), published_fit(run.settings, fits)
    if standing is None or standing.baseline is None:
        is_first = previous_result(run) is None
        return Decision(None, "No earlier month has a model." if is_first else _ASKED)
    if reason := why_unusable(run, standing):
        return Decision(None, reason)
    if len(standing.numbers) != fit.k:
        return Decision(None, f"K changed from {len(standing.numbers)} to {fit.k}.")

    fresh = [load_model(fit_path(run, other)) for other in fits if other.horizon == fit.horizon]
    settings = run.settings.model
    drift = measure_drift(standing, standing.baseline, sample, fresh, settings.drift)
    run.note("drift", {"model": model_id(standing), "drifted": drift.drifted, **asdict(drift)})
    if run.refit:
        return Decision(None, _ASKED)
    if settings.refit == "always":
        return Decision(None, 'model.refit is "always".')
    if not drift.drifted:
        return Decision(standing, "No measure of drift is past its limit.")
    if settings.refit == "never":
        return Decision(standing, f'model.refit is "never", despite drift: {_findings(drift)}.')
    return Decision(None, f"The clients have drifted: {_findings(drift)}.")


_ASKED = "A refit was asked for."


def _findings(drift: DriftReport) -> str:
    return "; ".join(
        f"{m.words}: {m.value:.3g} (limit {m.limit:.3g})" for m in drift.measures if m.exceeded
    )
