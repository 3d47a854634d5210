"""The first screen: who was segmented, whether to trust it, and what changed."""

from banksom.records import Stability
from banksom.report.eligibility import shut_out
from banksom.report.facts import Facts, View, month_name
from banksom.report.formats import count, fixed, listed, percent
from banksom.workspace.manifest import Manifest


def overview(facts: Facts) -> View:
    funnel, shown = facts.manifest.funnel, facts.manifest.names.shown.values()
    return {
        "segmented": funnel[-1].clients,
        "left_out": funnel[0].clients - funnel[-1].clients,
        "shut_out": shut_out(facts.manifest),
        "verdict": verdict(facts.manifest),
        "changes": _changes(facts),
        "proxies": [
            f"{_segments_are([*map(str, each.segments)], 'a proxy')} for {each.column}."
            for each in facts.manifest.proxies
            if each.segments
        ],
        "unused_names": [
            key for key, name in facts.settings.report.names.items() if name not in shown
        ],
    }


def verdict(manifest: Manifest) -> View:
    headline, _, findings = manifest.support.sentence.partition(". ")
    text = f"{findings} {_agreement_sentence(manifest.stability)}".strip()
    return {"level": manifest.support.level, "headline": f"{headline}.", "text": text}


def _segments_are(segments: list[str], what: str) -> str:
    plural, verb = ("", "is") if len(segments) == 1 else ("s", "are")
    return f"Segment{plural} {listed(segments)} {verb} {what}"


def _agreement_sentence(stability: Stability) -> str:
    tests = {
        "separate halves of the clients": stability.between_halves,
        "other time spans": stability.between_horizons,
    }
    figures = [f"{fixed(value)} on {words}" for words, value in tests.items() if value is not None]
    if not figures:
        return ""
    return f"Fitted afresh, they agree at {listed(figures)} (1 is identical, 0 is chance)."


def _changes(facts: Facts) -> View:
    manifest, previous = facts.manifest, facts.history.previous
    moves, matching, model = manifest.migration, manifest.matching, manifest.model
    if not (previous and moves and matching):
        text = "No earlier month is published, so there is nothing to compare with yet."
        return {"headline": "This is the first month.", "text": text}
    names = {each.number: each.name for each in facts.earlier_segments(previous.manifest)}
    merged = [number for each in manifest.segments for number in each.merged]
    changed = {
        "new": [str(number) for number in matching.new],
        "gone": [f"“{names[n]}”" for n in matching.gone if n not in merged],
        "merged into another": [f"“{names[n]}”" for n in matching.gone if n in merged],
    }
    sentences = [
        f"{count(moves.moved)} moved to another, {count(moves.entered)} entered and "
        f"{count(moves.left)} left.",
        *(f"{_segments_are(segments, what)}." for what, segments in changed.items() if segments),
        *(f"Segment {c['from']} is now number {c['to']}." for c in matching.renumbered),
        f"A new model was fitted. {model.reason}"
        if model.refitted
        else f"The model of {month_name(model.month)} takes over. {model.reason}"
        if model.adopted
        else f"The model of {month_name(model.month)} stays in use.",
    ]
    if not (model.refitted or model.adopted) and manifest.drift and manifest.drift.drifted:
        sentences.append(model.reason)
    if manifest.candidate:
        sentences.append(f"The candidate {manifest.candidate.id} awaits a decision.")
    kept = "no" if moves.kept_share is None else f"{percent(moves.kept_share, 1)} of"
    headline = f"Since {month_name(moves.previous_month)}, {kept} clients kept their segment."
    return {"headline": headline, "text": " ".join(sentences)}
