"""Closing balances, kept with the published runs so that old extracts can be archived."""

import shutil
from pathlib import Path

from banksom.features.partials.store import Partials
from banksom.io.database import connect
from banksom.months import Month
from banksom.settings.resources import Resources
from banksom.workspace import Workspace
from banksom.workspace.archive import Months, balances_file, holders_of_balances


def keep_balances(
    resources: Resources, workspace: Workspace, partials: Partials, months: Months, folder: Path
) -> None:
    """Write those that no earlier run holds, which is one month's after the first run."""
    as_of, buckets = max(partials.folders), range(partials.buckets)
    holders = holders_of_balances(workspace, months)
    held = {Month.parse(month) for month, run in holders.items() if run.month < as_of}
    (folder / balances_file(as_of)).parent.mkdir(exist_ok=True)
    if partials.opening and Month.parse(partials.opening.stem) not in held:
        shutil.copy(partials.opening, folder / balances_file(partials.opening.stem))
    with connect(resources, workspace.scratch) as db:
        for month in partials.folders.keys() - held:
            db.view("accounts", [partials.of(month, bucket).accounts for bucket in buckets])
            db.view("partials", [partials.of(month, bucket).clients for bucket in buckets])
            db.write("partials/closing_balances", folder / balances_file(month))
