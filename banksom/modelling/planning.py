"""Which fits a run makes, and with how many segments."""

from typing import Any

from banksom.modelling.decision import why_unusable
from banksom.modelling.drift import measure_drift
from banksom.modelling.fitting import TooFewClientsError
from banksom.modelling.history import previous_result, standing_model
from banksom.modelling.k_evidence import best_k, weigh_k
from banksom.modelling.model import Model
from banksom.modelling.samples import Fit, draw_samples, list_fits, read_sample
from banksom.run import Run


def plan(run: Run) -> list[Fit]:
    k = run.settings.model.k
    draw_samples(run, run.settings.model.k_range[0] if k == "auto" else k)
    return list_fits(run.settings, _choose_k(run) if k == "auto" else k)


def note_fixed_k(run: Run) -> None:
    """The evidence for a K that the settings fix. It can wait until the fits have their gates."""
    k = run.settings.model.k
    if k == "auto":
        return
    try:
        evidence = weigh_k(run)
    except TooFewClientsError:
        run.note("k_choice", None)
    else:
        reason = f"The settings fix K at {k}; the evidence favours {best_k(evidence)[0]}."
        _note(run, evidence, k, reason)


def _choose_k(run: Run) -> int:
    """K is chosen again only when the model is due for a refit anyway."""
    evidence = weigh_k(run)
    standing = _standing_with_chosen_k(run)
    if standing and not _is_due(run, standing):
        k, reason = len(standing.numbers), "K stays for as long as the standing model does."
    else:
        k, reason = best_k(evidence, len(standing.numbers) if standing else 0)
    _note(run, evidence, k, reason)
    return k


def _standing_with_chosen_k(run: Run) -> Model | None:
    previous, standing = previous_result(run), standing_model(run)
    if not previous or not standing or why_unusable(run, standing):
        return None
    fewest, most = run.settings.model.k_range
    was_chosen = (previous.manifest.get("k_choice") or {}).get("automatic")
    return standing if was_chosen and fewest <= len(standing.numbers) <= most else None


def _is_due(run: Run, standing: Model) -> bool:
    settings = run.settings.model
    if run.refit or settings.refit == "always" or standing.baseline is None:
        return True
    sample = read_sample(run, Fit(standing.horizon, 1, standing.k))
    drift = measure_drift(standing, standing.baseline, sample, [], settings.drift)
    return drift.drifted and settings.refit == "on-drift"


def _note(run: Run, evidence: dict[str, Any], k: int, reason: str) -> None:
    automatic = run.settings.model.k == "auto"
    run.note("k_choice", evidence | {"chosen": k, "automatic": automatic, "reason": reason})
