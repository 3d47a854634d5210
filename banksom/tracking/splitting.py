"""Splitting a mixed segment further (Enslin 2018, section 6.6), leaving the others as they are.

A split is a whole fit on the segment's clients. Its own preparation finds the differences
inside the segment, which the bank's leading components need not show.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa

from banksom.catalogue import Catalogue
from banksom.errors import BanksomError
from banksom.modelling.fitting import TooFewClientsError, clean, train_model
from banksom.modelling.model import Model, Segments
from banksom.modelling.recipe_choice import finds_personas, leaves_a_choice
from banksom.modelling.samples import Fit, Samples
from banksom.modelling.trials import Trials
from banksom.months import Month
from banksom.settings import Settings
from banksom.settings.model import RecipeName
from banksom.tracking.matching import best_numbers, ids_of, jaccards


def with_splits(
    settings: Settings,
    month: Month,
    model: Model,
    samples: Samples,
    earlier_of: Callable[[pa.ChunkedArray], Segments],
) -> Model:
    """The model with the splits that the settings ask for. It keeps those it already has."""
    wanted = dict(sorted(settings.model.split.items()))
    if unknown := [parent for parent in wanted if parent not in model.numbers]:
        raise BanksomError(
            f"model.split names segment {unknown[0]}, but the segments that can be split are "
            f"1 to {len(model.numbers)}. To divide a part further, ask for more parts of its whole."
        )
    standing = {parent: len(split.numbers) for parent, split in model.splits.items()}
    if wanted == standing:
        return model
    splits = {
        parent: model.splits[parent]
        if standing.get(parent) == parts
        else _fit_split(settings, month, model, parent, Fit(model.horizon, 1, parts), samples)
        for parent, parts in wanted.items()
    }
    sample = samples.read(model.horizon)
    earlier = earlier_of(ids_of(sample))
    return _number_parts(replace(model, splits=splits), sample, earlier)


def _recipe(settings: Settings, catalogue: Catalogue, members: pd.DataFrame) -> RecipeName:
    """A segment that holds one persona is still cut as asked, by k-means."""
    if not leaves_a_choice(settings):
        return settings.model.recipe
    has_personas = finds_personas(Trials(settings, catalogue, members, "mixture"))
    return "mixture" if has_personas else "kmeans"


def _members(model: Model, parent: int, sample: pd.DataFrame) -> pd.DataFrame:
    segments = model.segments_at(model.preparation.apply(sample))
    return sample.iloc[np.flatnonzero(segments == parent)]


def _fit_split(
    settings: Settings, month: Month, model: Model, parent: int, fit: Fit, samples: Samples
) -> Model:
    members = _members(model, parent, samples.read(fit.horizon, fit.sample))
    try:
        if len(members) >= fit.k:
            fit = replace(fit, recipe=fit.recipe or _recipe(settings, samples.catalogue, members))
            split = train_model(
                settings, month, fit, clean(settings, samples.catalogue, fit, members)
            )
            return replace(split, outlier_limits={})
    except TooFewClientsError:
        pass
    raise TooFewClientsError(
        f"Segment {parent} has {len(members)} clients in {fit.name}, too few distinct ones for "
        f"{fit.k} parts. Ask for fewer in model.split, or remove the split."
    )


def _number_parts(model: Model, sample: pd.DataFrame, earlier: Segments) -> Model:
    """One part keeps its segment's number, and the others follow K."""
    spare = count(len(model.numbers) + 1)
    apart = {
        parent: split.renumbered({part: next(spare) for part in split.numbers})
        for parent, split in model.splits.items()
    }
    segments = replace(model, splits=apart).predict(sample)
    numbers: dict[int, int] = {}
    for parent, split in apart.items():
        numbers |= best_numbers(segments, earlier, split.numbers, [parent])
    others = [part for split in apart.values() for part in split.numbers if part not in numbers]
    if others:
        free = range(len(model.numbers) + 1, len(model.numbers) + len(others) + 1)
        numbers |= best_numbers(segments, earlier, others, free)
    return replace(model, splits={parent: apart[parent].renumbered(numbers) for parent in apart})


def part_jaccards(settings: Settings, model: Model, samples: Samples) -> dict[int, float]:
    """How well each part recurs when the other samples split the same segment."""
    found: dict[int, list[float]] = {}
    for number in range(2, len(samples.sizes) + 1):
        for parent, split in model.splits.items():
            fit = Fit(
                model.horizon, number, len(split.numbers), split.chosen_recipe or split.recipe
            )
            try:
                other = _fit_split(settings, model.month, model, parent, fit, samples)
            except TooFewClientsError:
                continue
            members = _members(model, parent, samples.read(model.horizon))
            best = jaccards(split.predict(members), other.predict(members), model.segments[-1])
            for part in split.numbers:
                found.setdefault(part, []).append(best[part].max())
    return {part: float(np.mean(values)) for part, values in found.items()}
