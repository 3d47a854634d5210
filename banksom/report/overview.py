"""The first screen: who was segmented, whether to trust it, and what changed."""

from banksom.modelling.verdict import HEADLINES
from banksom.records import Stability
from banksom.report.coverage import lacking
from banksom.report.eligibility import shut_out
from banksom.report.facts import Facts, View, month_name
from banksom.report.formats import DASH, fixed, listed
from banksom.report.funnel import ends
from banksom.report.privacy import Moves, Privacy
from banksom.workspace.manifest import Manifest


def overview(facts: Facts, moves: Moves | None) -> View:
    funnel, shown = facts.manifest.funnel, facts.manifest.names.shown.values()
    privacy, left_out = Privacy(facts.min_clients), funnel[0].clients - funnel[-1].clients
    seen, segmented = ends(funnel, privacy)
    return {
        "seen": seen,
        "segmented": segmented,
        "left_out": privacy.count(left_out, is_coarse=segmented.is_bound),
        "lacking": lacking(facts),
        "shut_out": shut_out(facts.manifest),
        "verdict": verdict(facts.manifest),
        "changes": _changes(facts, moves),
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
    level = manifest.support.level or "bad"
    findings = manifest.support.sentence.removeprefix(HEADLINES[level])
    text = f"{findings} {_agreement_sentence(manifest.stability)}".strip()
    return {"level": level, "headline": HEADLINES[level], "text": text}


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


def _changes(facts: Facts, moves: Moves | None) -> View:
    manifest, previous = facts.manifest, facts.history.previous
    migration, matching = manifest.migration, manifest.matching
    if not (previous and moves and migration and matching):
        text = "No earlier month is published, so there is nothing to compare with yet."
        return {"headline": "This is the first month.", "text": text}
    names = {each.number: each.name for each in facts.earlier_segments(previous.manifest)}
    merged = [number for each in manifest.segments for number in each.merged]
    changed = {
        "new": [str(number) for number in matching.new],
        "gone": [f"“{names[n]}”" for n in matching.gone if n not in merged],
        "merged into another": [f"“{names[n]}”" for n in matching.gone if n in merged],
    }
    moved, entered, left = (
        moves.count(clients).words
        for clients in (migration.moved, migration.entered, migration.left)
    )
    sentences = [
        f"{moved.capitalize()} moved to another, {entered} entered and {left} left.",
        *(f"{_segments_are(segments, what)}." for what, segments in changed.items() if segments),
        *(f"Segment {c['from']} is now number {c['to']}." for c in matching.renumbered),
        _model_sentence(manifest),
    ]
    kept = "no"
    if migration.kept_share is not None:
        in_both = migration.stayed + migration.moved
        share = moves.privacy.share(migration.kept_share, in_both, moves.is_coarse, decimals=1)
        kept = "some" if share.text == DASH else f"{share.words} of"
    headline = f"Since {month_name(migration.previous_month)}, {kept} clients kept their segment."
    return {"headline": headline, "text": " ".join(sentences)}


def _model_sentence(manifest: Manifest) -> str:
    """Drift has a warning of its own, in plainer words than the audit's reason."""
    model, has_drifted = manifest.model, manifest.drift and manifest.drift.drifted
    if model.refitted:
        return "A new model was fitted." + ("" if has_drifted else f" {model.reason}")
    standing = f"The model of {month_name(model.month)}"
    if model.adopted:
        return f"{standing} takes over. {model.reason}"
    return f"{standing} stays in use" + ("." if has_drifted else ", and behaviour has not drifted.")
