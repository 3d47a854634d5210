"""Which segments go on under another name, so that the change can be announced."""

from collections.abc import Collection

from banksom.catalogue import Catalogue
from banksom.profiles.phrases import can_be_said
from banksom.records import Names, Renaming
from banksom.tracking.assignment import Assignment, inherited_names
from banksom.tracking.history import History


def renamings(
    history: History,
    assigned: Assignment,
    names: Names,
    catalogue: Catalogue,
    present: Collection[str],
) -> list[Renaming]:
    """A name that the user has set, changed or removed is no news to them, and is left out."""
    if history.numbering is None:
        return []
    earlier = history.numbering.manifest
    carried_on, found = inherited_names(assigned.segments, earlier), []
    for each in assigned.segments:
        number, then = each.segment, each.continues
        if not then or earlier.names.measured[then] == names.measured[number]:
            continue
        before: str | None = earlier.names.shown[then]
        if before == names.shown[number]:
            continue
        reason = "that name no longer fits its clients, or no longer tells them from the others"
        if number not in carried_on:
            reason = "a split or a merge has changed it"
        elif assigned.model.adopted:
            reason = "the adopted model brings its own names"
        if before == earlier.names.measured[then] and not can_be_said(before, catalogue, present):
            before, reason = None, "its earlier name spoke of something that is no longer measured"
        found.append(Renaming(number, before, names.shown[number], reason))
    return found
