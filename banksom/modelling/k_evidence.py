"""The evidence for each number of segments."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from banksom.modelling.fitting import TooFewClientsError
from banksom.modelling.recipes import ward_tree
from banksom.modelling.trials import Trials
from banksom.validity import choose_k

CLIENTS_INDEXED = 1000
LIKELIHOOD_TO_MOVE = 0.03
STABILITY_SLACK = 0.15
VOTES_TO_STAY = 2 / 3


def weigh_k(trials: Trials) -> dict[str, Any]:
    """`choose_k`'s evidence, the stability between halves, and a mixture's likelihood."""
    (fewest, most), whole = trials.settings.model.k_range, trials.whole
    ks = list(range(fewest, min(most, whole.most) + 1))
    if not ks:
        raise TooFewClientsError(
            f"The clients show {whole.most} distinct behaviours, too few for {fewest} segments. "
            "Lower model.k_range, or check how the amount and type columns are mapped."
        )
    between_halves = trials.begin_between_halves(ks)
    likelihood = _curve({k: gain for k, gain in trials.gains.items() if k in ks})
    stability = _curve(between_halves())
    is_typical = trials.clients.index.isin(whole.training.features.index)
    rows = np.flatnonzero(is_typical)[:CLIENTS_INDEXED]
    evidence = choose_k(
        whole.points[rows],
        lambda k: whole.cut(k).clusters_at(whole.points[rows]),
        ks,
        linkage=ward_tree(whole.map, trials.recipe),
        other_votes={"stability": stability["k"]} if stability else None,
        seed=trials.settings.model.seed,
    )
    del evidence["supported"]  # the gap statistic's verdict; support.py gives the one for a bank
    return evidence | {"stability": stability, "likelihood": likelihood}


def _curve(by_k: Mapping[int, float | None]) -> dict[str, Any] | None:
    known = {k: value for k, value in by_k.items() if value is not None}
    if not known:
        return None
    return {"k": max(known, key=known.__getitem__), "ks": [*known], "values": [*known.values()]}


def best_k(evidence: dict[str, Any], standing: int = 0) -> tuple[int, str]:
    """The K that the evidence favours, and the reason."""
    if curve := evidence.get("likelihood"):
        gains, best = dict(zip(curve["ks"], curve["values"], strict=True)), curve["k"]
        stays = gains.get(standing, -np.inf) > gains[best] - LIKELIHOOD_TO_MOVE
        reason = f"K = {best} fits the clients best, for the segments that it takes."
    else:
        best, stays, reason = _most_votes(evidence, standing)
    if stays and standing != best:
        return standing, f"K stays {standing}: the case for {best} is hardly better."
    return best, reason


def _most_votes(evidence: dict[str, Any], standing: int) -> tuple[int, bool, str]:
    """Of the Ks that are nearly as stable as any."""
    votes = dict(zip(evidence["candidates"], evidence["votes"], strict=True))
    stability = dict.fromkeys(votes, 1.0)
    if curve := evidence["stability"]:
        stability = {k: v for k, v in zip(curve["ks"], curve["values"], strict=True) if k in votes}
    steady = [k for k in stability if stability[k] >= max(stability.values()) - STABILITY_SLACK]
    best = max(steady, key=lambda k: (votes[k], stability[k]))
    tally = f"{votes[best]} of {sum(votes.values())}"
    return (
        best,
        standing in steady and votes[standing] >= VOTES_TO_STAY * votes[best],
        f"K = {best} has the most votes ({tally}) of those that hold between halves.",
    )
