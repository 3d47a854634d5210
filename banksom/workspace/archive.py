"""Months whose extracts have been removed. The published runs stand in for them.

All that later months need of such a month is each account's closing balance, because a dormant
account has no later row to show it.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from banksom.months import Month
from banksom.workspace.folders import Workspace
from banksom.workspace.manifest import DataFingerprint, Extent, Fingerprints, read_manifest
from banksom.workspace.results import Published

Months = dict[str, DataFingerprint]


@dataclass(frozen=True)
class Archive:
    """The archived months, as they were when the files still held them."""

    months: Months
    extents: dict[str, Extent]

    @property
    def last(self) -> str:
        return max(self.months, default="")

    def followed_by(self, months: Months) -> Months:
        return self.months | {month: each for month, each in months.items() if month > self.last}


def archived_since(then: Fingerprints, now: Mapping[str, Extent], before: Month) -> Archive:
    """A run's months up to the last one, before `before`, that the files have lost."""
    lost = (m for m in then.months if m < str(before) and _is_lost(then.extents.get(m), now.get(m)))
    last = max(lost, default="")
    return Archive(
        {month: each for month, each in then.months.items() if month <= last},
        {month: each for month, each in then.extents.items() if month <= last},
    )


def _is_lost(then: Extent | None, now: Extent | None) -> bool:
    """The next file may hold a few late rows of it, and a rolling export starts in mid-month."""
    if then is None or now is None:
        return now is None
    return now.rows < then.rows / 2 or (now.rows < then.rows and now.first_day > then.first_day)


def find_archive(workspace: Workspace, now: Mapping[str, Extent], before: Month) -> Archive:
    """As the latest published run remembers it."""
    for month in reversed(workspace.published_months()):
        if manifest := read_manifest(workspace.published(month)):
            return archived_since(manifest.fingerprints, now, before)
    return Archive({}, {})


def balances_file(month: Month | str) -> str:
    return f"balances/{month}.parquet"


def holders_of_balances(workspace: Workspace, months: Months) -> dict[str, Published]:
    """For each month, the first published run with closing balances from these very rows."""
    holders: dict[str, Published] = {}
    for published in workspace.published_months():
        if manifest := read_manifest(workspace.published(published)):
            theirs = manifest.fingerprints.months
            for month, other in zip(sorted(months), sorted(theirs), strict=False):
                if month != other or not months[month].matches(theirs[month]):
                    break
                if balances_file(month) in manifest.files:
                    holders.setdefault(month, Published(published, workspace.published(published)))
    return holders
