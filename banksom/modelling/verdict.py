"""The one verdict on a month's segments, for the terminal, the manifest and the report."""

from collections.abc import Sequence

from banksom.modelling.support import LEAST_SEPARATION
from banksom.records import Level, SegmentSummary, Stability, Support

# Steinley (2004) calls an adjusted Rand index good above 0.80, and poor below 0.65. Three months
# tell less about a client than twelve do, so less is asked of the horizons.
GOOD_HALVES, POOR_HALVES = 0.80, 0.65
GOOD_HORIZONS, POOR_HORIZONS = 0.65, 0.40
LEAST_HALVES = 0.25
"""Halves of a bank without personas agree about this well."""

HEADLINES: dict[Level, str] = {
    "good": "These segments can be trusted.",
    "mixed": "These segments can be used with care.",
    "bad": "Do not rely on these segments.",
}


def judge(
    separation: float | None, stability: Stability, segments: Sequence[SegmentSummary] = ()
) -> Support:
    """The worst of the findings decides. `supported` does not depend on the segments."""
    findings = [*_of_stability(stability), *_of_segments(segments)]
    figure = f"{separation or 0:.2f} times as well as one cloud does; {LEAST_SEPARATION} is needed"
    halves, objection = stability.between_halves, ""
    if separation is None:
        objection = "there are too few clients to tell"
    elif separation < LEAST_SEPARATION:
        objection = f"the clients divide only {figure}. Treat the segments as slices of one group"
    elif halves is not None and halves < LEAST_HALVES:
        objection = "other clients give other segments"

    levels = {level for level, _ in findings}
    level: Level = "bad" if objection or "bad" in levels else "mixed" if levels else "good"
    sentences = [sentence for _, sentence in findings]
    if objection:
        sentences.insert(0, f"The segments are not supported by the data: {objection}.")
    elif level != "bad":
        sentences.append(f"The data supports segments: the clients divide {figure}.")
    sentence = " ".join([HEADLINES[level], *sentences])
    return Support(not objection, sentence, separation, LEAST_SEPARATION, level)


def _of_stability(stability: Stability) -> list[tuple[Level, str]]:
    findings: list[tuple[Level, str]] = []
    if stability.between_halves is None:
        findings.append(("mixed", "The clients are too few to test them on two halves."))
    tests = {
        "that share no client": (stability.between_halves, GOOD_HALVES, POOR_HALVES),
        "on other spans of months": (stability.between_horizons, GOOD_HORIZONS, POOR_HORIZONS),
    }
    for words, (value, good, poor) in tests.items():
        if value is not None and round(value, 2) < good:
            sentence = f"Fits {words} agree at only {value:.2f}, where {good:.2f} is good."
            findings.append(("bad" if round(value, 2) < poor else "mixed", sentence))
    return findings


def _of_segments(segments: Sequence[SegmentSummary]) -> list[tuple[Level, str]]:
    weak = [each for each in segments if each.weak]
    if not weak:
        return []
    *others, last = (str(each.segment) for each in weak)
    which = f"Segments {', '.join(others)} and {last} are" if others else f"Segment {last} is"
    level: Level = "bad" if sum(each.share for each in weak) > 0.5 else "mixed"
    return [(level, f"{which} weak: other fits often group those clients differently.")]
