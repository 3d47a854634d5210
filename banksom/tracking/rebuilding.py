"""A month that is built again gets back the model that it had, if nothing calls for another.

A new fit would mostly be the same, but not after an upgrade, and it would take its numbers from
whatever was published for the month in between.
"""

import math
from contextlib import suppress

import numpy as np
import pandas as pd

from banksom.catalogue import Catalogue
from banksom.errors import BanksomError
from banksom.modelling.model import Model
from banksom.records import DriftReport, ModelSummary
from banksom.settings import Settings
from banksom.tracking.drift import take_baseline
from banksom.tracking.history import History, load_known
from banksom.tracking.overrides import EDITS, differences


def earlier_decision(
    settings: Settings, history: History, drift: DriftReport
) -> ModelSummary | None:
    """What became of the standing model when the month was published, if it drifts as it did then.

    The rules of another version, or a rebuilt month before it, must not rewrite that.
    """
    if not (history.own and (then := history.own.drift)) or history.own.model.adopted:
        return None
    recorded, policy = history.own.settings["model"], settings.model.model_dump()
    is_same = (
        all(recorded[key] == policy[key] for key in ("refit", "drift"))
        and then.model == drift.model
        and all(math.isclose(then.features.get(name, -1), x) for name, x in drift.features.items())
    )
    return history.own.model if is_same else None


def earlier_fit(
    settings: Settings, history: History, fresh: Model, sample: pd.DataFrame, catalogue: Catalogue
) -> Model | None:
    """The last published model that was fitted in this month, with these settings and clients.

    Under approval other clients will do, since a corrected row must not bring an unapproved model.
    """
    own = [each for each in history.models.values() if each.record.fitted == str(history.month)]
    models = []
    for known in sorted(own, key=lambda each: each.record.last_run, reverse=True):
        with suppress(BanksomError):  # a rebuild is how a damaged model is mended
            models.append(load_known(known)[0])
    alike = [
        model
        for model in models
        if differences(settings, model).keys() <= {*EDITS, "model.k"}
        and len(model.numbers) == len(fresh.numbers)
        and {*model.features} <= {*sample}
        and (settings.model.refit == "on-approval" or _has_seen(model, fresh, sample, catalogue))
    ]
    return min(alike, key=lambda model: len(differences(settings, model)), default=None)


def _has_seen(model: Model, fresh: Model, sample: pd.DataFrame, catalogue: Catalogue) -> bool:
    """Whether it was fitted to this very sample, from all the inputs that there are now."""
    had, has = ({x for name in m.features for x in catalogue[name].needs} for m in (model, fresh))
    then, now = model.baseline, take_baseline(model, sample)
    return (
        then is not None
        and has <= had
        and np.array_equal(then.edges, now.edges)
        and np.array_equal(then.counts, now.counts)
        and np.allclose(then.distance, now.distance, rtol=1e-9, atol=0)
    )
