"""Who is not eligible, and the warning about thresholds that were made for another bank."""

from banksom.report.formats import percent
from banksom.settings.features import Eligibility
from banksom.workspace.manifest import Manifest


def left_out_sentence(manifest: Manifest) -> str | None:
    """None where no joiner or leaver is among them, or release 0.1.0 did not count those."""
    joiners = sum(step.joiners for step in manifest.funnel)
    leavers = sum(step.leavers for step in manifest.funnel)
    if not (joiners or leavers):
        return None
    others = manifest.funnel[0].clients - manifest.funnel[-1].clients - joiners - leavers
    sentence = (
        f"Not eligible: {joiners:,} too new, {leavers:,} with no payment this month and "
        f"{others:,} below the rule."
    )
    if not (placed := sum(each.clients for each in manifest.provisional)):
        return sentence
    sentence += f" Of the new, {placed:,} {'has' if placed == 1 else 'have'} a provisional segment"
    if any(each.agreement is None for each in manifest.provisional):
        return f"{sentence}."
    right = sum(each.clients * (each.agreement or 0) for each in manifest.provisional) / placed
    return f"{sentence}. In a trial on established clients, {percent(right)} of those were right."


def shut_out(manifest: Manifest) -> str | None:
    """If default thresholds leave out over a third of the active clients."""
    if len(manifest.funnel) < 4:
        return None
    _, active, with_inflow, with_debits = (step.clients for step in manifest.funnel)
    rule, scale = manifest.settings["eligibility"], manifest.settings["features"]["money_scale"]
    defaults = {
        "min_inflow": Eligibility().min_inflow * scale,
        "min_debits": Eligibility().min_debits,
    }
    lost = {"min_inflow": active - with_inflow, "min_debits": with_inflow - with_debits}
    lost = {key: count for key, count in lost.items() if count and rule[key] == defaults[key]}
    if 3 * sum(lost.values()) <= active:
        return None
    named = " and ".join(f"eligibility.{key} = {rule[key]:.10g}" for key in lost)
    return (
        f"The default {named} shut out {sum(lost.values()) / active:.0%} of the active clients. "
        "Set thresholds that suit this bank; `banksom check` shows how many each would let in."
    )
