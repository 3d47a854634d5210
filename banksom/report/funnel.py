"""The funnel as the page gives it."""

from itertools import pairwise

from banksom.records import FunnelStep
from banksom.report.facts import View
from banksom.report.formats import count
from banksom.report.privacy import ABOUT, Figure, Privacy


def funnel(steps: list[FunnelStep], privacy: Privacy) -> list[View]:
    """If a step leaves out only a few clients of a kind, all but the two ends is rounded."""
    left_out = []
    for before, step in pairwise(steps):
        others = before.clients - step.clients - step.joiners - step.leavers
        left_out += [step.joiners, step.leavers, others]
    is_coarse = privacy.any_small(left_out)
    first, last = ends(steps, privacy)

    def between(clients: int) -> Figure:
        figure = privacy.count(clients, is_coarse)
        if figure.is_bound or not is_coarse:
            return figure
        # Rounding must not make the funnel widen.
        value = max(last.value, min(figure.value, first.value))
        return Figure(ABOUT + count(value), value)

    figures = [first, *(between(step.clients) for step in steps[1:-1]), last][-len(steps) :]
    return [
        {
            "words": step.step,
            "clients": figure,
            "kinds": (step.joiners or step.leavers)
            and [privacy.count(kind, is_coarse).words for kind in (step.joiners, step.leavers)],
        }
        for step, figure in zip(steps, figures, strict=True)
    ]


def ends(steps: list[FunnelStep], privacy: Privacy) -> tuple[Figure, Figure]:
    """The clients that were seen, and those that were segmented."""
    seen, segmented = steps[0].clients, steps[-1].clients
    is_coarse = privacy.any_small([segmented, seen - segmented])
    return privacy.count(seen, is_coarse), privacy.count(segmented)
