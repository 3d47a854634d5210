"""Finding the published month that a question is about."""

from pathlib import Path

from banksom.errors import BanksomError
from banksom.months import Month
from banksom.workspace import Workspace
from banksom.workspace.results import Published


def published_up_to(folder: Path, as_of: str | None) -> list[Published]:
    """The published months in order, ending with `as_of` or else the latest. Needs no lock."""
    workspace = Workspace(folder.expanduser().absolute())
    if not workspace.exists():
        raise BanksomError(f"{workspace.root} is not a banksom workspace. Check its path.")
    if not (months := workspace.published_months()):
        raise BanksomError(f"No month is published in {workspace.root}. Start with `banksom run`.")
    last = months[-1] if as_of is None else Month.parse(as_of)
    if last not in months:
        raise BanksomError(f"{last} is not published. There are: {', '.join(map(str, months))}.")
    # With the link followed once, a month that is rebuilt meanwhile is still read from one run.
    return [Published(m, workspace.published(m).resolve()) for m in months if m <= last]


def features_file(horizon: int) -> str:
    return f"features_l{horizon}m.parquet"
