"""Splitting a mixed segment further (Enslin 2018, section 6.6), leaving the others as they are.

A split is a whole fit on the segment's clients. Its own preparation finds the differences
inside the segment, which the bank's leading components need not show.
"""

from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd

from banksom.errors import BanksomError
from banksom.modelling.fitting import TooFewClientsError, clean, train_model
from banksom.modelling.matching import best_numbers, jaccards
from banksom.modelling.model import Model, Segments
from banksom.modelling.samples import Fit, read_sample
from banksom.run import Run


def with_splits(run: Run, model: Model, sample: pd.DataFrame, earlier: Segments) -> Model:
    """The model with the splits that the settings ask for. It keeps those it already has.

    `earlier` holds the numbers that the sample's clients had.
    """
    wanted = dict(sorted(run.settings.model.split.items()))
    if unknown := [whole for whole in wanted if whole not in model.numbers]:
        raise BanksomError(
            f"model.split names segment {unknown[0]}, but the segments that can be split are "
            f"1 to {len(model.numbers)}. To divide a part further, ask for more parts of its whole."
        )
    standing = {whole: len(split.numbers) for whole, split in model.splits.items()}
    if wanted == standing:
        return model
    splits = {
        whole: model.splits[whole]
        if standing.get(whole) == parts
        else _fit_split(run, model, whole, Fit(model.horizon, 1, parts), sample)
        for whole, parts in wanted.items()
    }
    return _number_parts(replace(model, splits=splits), sample, earlier)


def _members(model: Model, whole: int, sample: pd.DataFrame) -> pd.DataFrame:
    segments = model.segments_at(model.preparation.apply(sample))
    return sample.iloc[np.flatnonzero(segments == whole)]


def _fit_split(run: Run, model: Model, whole: int, fit: Fit, sample: pd.DataFrame) -> Model:
    members = _members(model, whole, sample)
    try:
        if len(members) >= fit.k:
            return replace(train_model(run, fit, clean(run, fit, members)), outlier_limits={})
    except TooFewClientsError:
        pass
    raise TooFewClientsError(
        f"Segment {whole} has {len(members)} clients in {fit.name}, too few distinct ones for "
        f"{fit.k} parts. Ask for fewer in model.split, or remove the split."
    )


def _number_parts(model: Model, sample: pd.DataFrame, earlier: Segments) -> Model:
    """One part keeps its segment's number, and the others follow K."""
    spare = count(len(model.numbers) + 1)
    apart = {
        whole: split.renumbered({part: next(spare) for part in split.numbers})
        for whole, split in model.splits.items()
    }
    segments = replace(model, splits=apart).predict(sample)
    numbers: dict[int, int] = {}
    for whole, split in apart.items():
        numbers |= best_numbers(segments, earlier, split.numbers, [whole])
    others = [part for split in apart.values() for part in split.numbers if part not in numbers]
    if others:
        free = range(len(model.numbers) + 1, len(model.numbers) + len(others) + 1)
        numbers |= best_numbers(segments, earlier, others, free)
    return replace(model, splits={whole: apart[whole].renumbered(numbers) for whole in apart})


def part_jaccards(run: Run, model: Model, sample: pd.DataFrame) -> dict[int, float]:
    """How well each part recurs when the other samples split the same segment."""
    found: dict[int, list[float]] = {}
    for number in range(2, len(run.settings.sampling.fractions) + 1):
        for whole, split in model.splits.items():
            fit = Fit(model.horizon, number, len(split.numbers))
            try:
                other = _fit_split(run, model, whole, fit, read_sample(run, fit))
            except TooFewClientsError:
                continue
            members = _members(model, whole, sample)
            best = jaccards(split.predict(members), other.predict(members), model.k).max(axis=1)
            for part in split.numbers:
                found.setdefault(part, []).append(best[part])
    return {part: float(np.mean(values)) for part, values in found.items()}
