"""The warning that comes before all else: thresholds that were made for another bank."""

from banksom.settings.features import Eligibility
from banksom.workspace.manifest import Manifest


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
