"""Which fits a run makes: by which recipe, and with how many segments."""

from dataclasses import dataclass
from typing import Any

from banksom.modelling.fitting import TooFewClientsError
from banksom.modelling.k_evidence import best_k, weigh_k
from banksom.modelling.recipe_choice import choose_recipe
from banksom.modelling.samples import Fit, Samples, list_fits
from banksom.modelling.support import begin_separation
from banksom.modelling.trials import mixture_trials
from banksom.records import KChoice, RecipeChoice, StageResult
from banksom.settings import Settings
from banksom.tracking.decision import automatic_k, decide, review_standing
from banksom.tracking.history import History


@dataclass(frozen=True)
class Plan(StageResult):
    fits: list[Fit]
    recipe_choice: RecipeChoice | None = None
    k_choice: KChoice | None = None
    between_halves: float | None = None
    separation: float | None = None


def plan_fits(settings: Settings, samples: Samples, history: History) -> Plan:
    """The evidence is weighed for a fixed K too, where the clients are enough for that."""
    mixture = mixture_trials(settings, samples)
    try:
        trials, recipe_choice = choose_recipe(settings, mixture, history.standing_model())
        separation = begin_separation(mixture)
        k_choice = _choose_k(settings, samples, history, weigh_k(trials))
    except TooFewClientsError:
        if settings.model.k == "auto":
            raise
        return Plan(list_fits(settings, settings.model.k))
    k = k_choice.chosen
    fits = list_fits(settings, k, trials.recipe)
    return Plan(fits, recipe_choice, k_choice, trials.between_halves(k), separation())


def _choose_k(
    settings: Settings, samples: Samples, history: History, evidence: dict[str, Any]
) -> KChoice:
    k, last = settings.model.k, history.previous and history.previous.manifest.k_choice
    advice = best_k(evidence, last.k if last else 0)[0]
    if k != "auto":
        fixing = "An adoption fixes" if "model.k" in history.overrides else "The settings fix"
        reason = f"{fixing} K at {k}; the evidence favours {advice}."
    else:
        # K is chosen again only when the model is due for a refit anyway.
        review = review_standing(settings, history, samples, None, [])
        standing = automatic_k(settings, history) if review.drift else None
        if standing and not decide(settings, history, review)[0]:
            k, reason = standing, "K stays for as long as the standing model does."
        else:
            k, reason = best_k(evidence, standing or 0)
    return KChoice(
        **evidence | {"k": advice}, chosen=k, automatic=settings.model.k == "auto", reason=reason
    )
