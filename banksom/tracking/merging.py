"""Merging segments that the bank treats alike, leaving the others and their numbers as they are."""

from dataclasses import replace

from banksom.errors import BanksomError
from banksom.modelling.model import Model
from banksom.settings import Settings


def with_merges(settings: Settings, model: Model) -> Model:
    """Each group of model.merge takes its lowest number."""
    groups = settings.model.merge
    if unknown := [number for group in groups for number in group if number not in model.numbers]:
        raise BanksomError(
            f"model.merge names segment {unknown[0]}, but the segments that can be merged are "
            f"1 to {len(model.numbers)}. The parts of a split cannot be merged."
        )
    merges = {number: first for first, *others in groups for number in others}
    if len(model.numbers) - len(merges) < 2:
        raise BanksomError("model.merge would leave one segment. Leave at least one out of it.")
    return replace(model, merges=merges)
