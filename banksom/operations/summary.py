"""The lines that close a run: its segments, how far to trust them, and what changed."""

from collections.abc import Iterator, Mapping

from banksom.records import Gate, Stability
from banksom.report.eligibility import left_out_sentence, shut_out
from banksom.workspace.manifest import Manifest


def closing_lines(manifest: Manifest) -> Iterator[str]:
    if warning := shut_out(manifest):
        yield warning
    seen, eligible = manifest.funnel[0].clients, manifest.funnel[-1].clients
    yield (
        f"As of {manifest.month}: {eligible:,} of {seen:,} clients segmented, "
        f"{seen - eligible:,} not eligible."
    )
    if sentence := left_out_sentence(manifest):
        yield sentence
    if unheld := manifest.accounts_without_holder:
        yield f"{unheld:,} account(s) of this month have no holder, so their rows are left out."
    yield from warning_lines(manifest.gates)
    for each in manifest.segments:
        title = f"Segment {each.segment}, {manifest.names.shown[each.segment]}"
        weak = f"; weak (Jaccard {each.jaccard:.2f})" if each.weak else ""
        yield f"{title}: {each.clients:,} clients ({each.share:.1%}){weak}"
    yield stability_line(manifest.stability)
    yield manifest.support.sentence
    yield from (each.reason for each in (manifest.recipe_choice, manifest.k_choice) if each)
    model = manifest.model
    outcome = "A new model was fitted" if model.refitted else f"The model of {model.month} stays"
    if model.adopted:
        outcome = f"The model {model.id} takes over"
    yield f"{outcome}. {model.reason}"
    if model.overrides:
        yield f"An adoption overrides {', '.join(model.overrides)} until the settings change."
    if candidate := manifest.candidate:
        yield (
            f"The candidate {candidate.id} would move {candidate.moved:,} clients. See "
            f"results/{manifest.month}/{candidate.page}, and approve it with "
            f"`banksom adopt {candidate.id}`."
        )
    for proxy in manifest.proxies:
        if proxy.segments:
            yield from proxy.sentences
    if matching := manifest.matching:
        then = "this month's earlier run" if matching.month == manifest.month else matching.month
        homes = {old: each.segment for each in manifest.segments for old in each.merged}
        for number in matching.gone:
            fate = f"merged into segment {homes[number]}" if number in homes else "gone"
            yield f"Segment {number} of {then} is {fate}."
        yield from (f"Segment {number} is new: {then} has no match." for number in matching.new)
        for change in matching.renumbered:
            yield f"Segment {change['from']} of {then} is now number {change['to']}."
    yield from map(str, manifest.renamed)
    if moves := manifest.migration:
        share = "" if moves.kept_share is None else f" ({moves.kept_share:.1%})"
        yield (
            f"Since {moves.previous_month}: {moves.stayed:,} clients kept their segment{share}, "
            f"{moves.moved:,} moved, {moves.entered:,} entered and {moves.left:,} left."
        )


def warning_lines(gates: Mapping[str, Gate]) -> Iterator[str]:
    for name, gate in gates.items():
        for verdict in gate.warnings:
            yield f"{verdict.severity.capitalize()} from {name}: {str(verdict).removeprefix('- ')}"


def stability_line(stability: Stability) -> str:
    measured = {
        "halves": stability.between_halves,
        "samples": stability.between_samples,
        "horizons": stability.between_horizons,
    }
    figures = [f"{x:.2f} between {what}" for what, x in measured.items() if x is not None]
    if not figures:
        return "Stability was not measured: the clients are too few."
    return f"Stability (adjusted Rand; 1 is the same, 0 is chance): {', '.join(figures)}."
