"""The first screen: who was segmented, whether to trust it, and what changed."""

from banksom.report.facts import Facts, Manifest, Segment, View, month_name
from banksom.report.formats import count, fixed, listed, percent

# Steinley (2004) calls an adjusted Rand index good above 0.80, and poor below 0.65.
GOOD_AGREEMENT, POOR_AGREEMENT = 0.80, 0.65


def overview(facts: Facts) -> View:
    funnel, shown = facts.manifest["funnel"], facts.manifest["names"]["shown"].values()
    return {
        "segmented": funnel[-1]["clients"],
        "left_out": funnel[0]["clients"] - funnel[-1]["clients"],
        "verdict": verdict(facts.manifest, facts.segments),
        "changes": _changes(facts),
        "unused_names": [
            key for key, name in facts.run.settings.report.names.items() if name not in shown
        ],
    }


def verdict(manifest: Manifest, segments: list[Segment]) -> View:
    stability, support = manifest["stability"], manifest.get("support")
    agreement = stability["between_samples"]
    weak = [str(segment.number) for segment in segments if segment.is_weak]
    sentences = [_agreement_sentence(stability)]
    if support and not support["supported"]:
        level, headline = "bad", "Do not rely on these segments."
        sentences.insert(0, support["sentence"])
    elif agreement is None:
        level, headline = "mixed", "These segments were not tested on a second sample."
    elif agreement < POOR_AGREEMENT:
        level, headline = "bad", "These segments are not stable enough to rely on."
    elif agreement < GOOD_AGREEMENT or weak:
        level, headline = "mixed", "These segments can be used with care."
    else:
        level, headline = "good", "These segments can be trusted."
    if weak:
        which = _segments_are(weak, "weak")
        sentences.append(f"{which}: other fits often group those clients differently.")
    return {"level": level, "headline": headline, "text": " ".join(sentences)}


def _segments_are(segments: list[str], what: str) -> str:
    plural, verb = ("", "is") if len(segments) == 1 else ("s", "are")
    return f"Segment{plural} {listed(segments)} {verb} {what}"


def _agreement_sentence(stability: Manifest) -> str:
    tests = {"between_samples": "other samples of clients", "between_horizons": "other time spans"}
    figures = [
        f"{fixed(stability[key])} on {words}"
        for key, words in tests.items()
        if stability[key] is not None
    ]
    if not figures:
        return "Measuring their stability takes a second sample or horizon in the settings."
    return f"Fitted afresh, they agree at {listed(figures)} (1 is identical, 0 is chance)."


def _changes(facts: Facts) -> View:
    moves, model = facts.manifest["migration"], facts.manifest["model"]
    if not moves:
        text = "No earlier month is published, so there is nothing to compare with yet."
        return {"headline": "This is the first month.", "text": text}
    matching = facts.manifest["matching"]
    names = facts.published(moves["previous_month"])["names"]["shown"]
    changed = {
        "new": [str(number) for number in matching["new"]],
        "gone": [f"“{names[str(number)]}”" for number in matching["gone"]],
    }
    sentences = [
        f"{count(moves['moved'])} moved to another, {count(moves['entered'])} entered and "
        f"{count(moves['left'])} left.",
        *(f"{_segments_are(segments, what)}." for what, segments in changed.items() if segments),
        *(f"Segment {c['from']} is now number {c['to']}." for c in matching["renumbered"]),
        f"A new model was fitted. {model['reason']}"
        if model["refitted"]
        else f"The model of {month_name(model['month'])} stays in use.",
    ]
    if not model["refitted"] and (facts.manifest["drift"] or {}).get("drifted"):
        sentences.append("Behaviour has drifted from it, so consider a refit.")
    kept = "no" if moves["kept_share"] is None else f"{percent(moves['kept_share'], 1)} of"
    headline = f"Since {month_name(moves['previous_month'])}, {kept} clients kept their segment."
    return {"headline": headline, "text": " ".join(sentences)}
