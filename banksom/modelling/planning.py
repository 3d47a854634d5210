"""Which fits a run makes."""

from banksom.modelling.samples import Fit, draw_samples, list_fits
from banksom.run import Run


def plan(run: Run) -> list[Fit]:
    draw_samples(run, run.settings.model.k)
    return list_fits(run.settings, run.settings.model.k)
