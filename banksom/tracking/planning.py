"""Which fits a run makes, and with how many segments."""

from dataclasses import dataclass

from banksom.modelling.fitting import TooFewClientsError
from banksom.modelling.k_evidence import best_k, weigh_k
from banksom.modelling.samples import Fit, Samples, list_fits
from banksom.records import KChoice, StageResult
from banksom.settings import Settings
from banksom.tracking.decision import automatic_k, decide, review_standing
from banksom.tracking.history import History


@dataclass(frozen=True)
class Plan(StageResult):
    fits: list[Fit]
    k_choice: KChoice | None


def plan_fits(settings: Settings, samples: Samples, history: History) -> Plan:
    """The evidence is weighed for a fixed K too, where the clients are enough for that."""
    k = settings.model.k
    try:
        evidence = weigh_k(settings, samples)
    except TooFewClientsError:
        if k == "auto":
            raise
        return Plan(list_fits(settings, k), None)
    if k != "auto":
        fixing = "An adoption fixes" if "model.k" in history.overrides else "The settings fix"
        reason = f"{fixing} K at {k}; the evidence favours {best_k(evidence)[0]}."
    else:
        # K is chosen again only when the model is due for a refit anyway.
        review = review_standing(settings, history, samples, None, [])
        standing = automatic_k(settings, history) if review.drift else None
        if standing and not decide(settings, history, review)[0]:
            k, reason = standing, "K stays for as long as the standing model does."
        else:
            k, reason = best_k(evidence, standing or 0)
    choice = KChoice(**evidence, chosen=k, automatic=settings.model.k == "auto", reason=reason)
    return Plan(list_fits(settings, k), choice)
