"""`banksom compare`, `banksom models` and `banksom adopt`."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from banksom.cli.options import DEFAULT_WORKSPACE, WorkspaceFolder
from banksom.cli.run import Wait, holding
from banksom.errors import BanksomError
from banksom.months import Month

if TYPE_CHECKING:
    from banksom.operations.origin import Origin
    from banksom.workspace import Workspace

MOST_CANDIDATES = 10
ROW = "{:<22}{:>3}  {:<9}{:<11}{}"

LastConfig = Annotated[
    Path | None, typer.Option(help="Settings file [default: the last run's, else banksom.toml]")
]


def compare(
    k: Annotated[str, typer.Option("--k", metavar="4,6,8", help="The numbers of segments to try")],
    as_of: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="[default: the last published month]")
    ] = None,
    config: LastConfig = None,
    folder: WorkspaceFolder = DEFAULT_WORKSPACE,
    wait: Wait = False,
) -> None:
    """Fit candidates for several K, and write a page that compares them. Publishes nothing."""
    from banksom.cli.session import ready_for_stages
    from banksom.features.own import check_own_features
    from banksom.ledger.fetching import check_paths
    from banksom.operations.comparison import compare_candidates, published_features
    from banksom.workspace import Workspace

    ks, month = _parse_ks(k), None if as_of is None else Month.parse(as_of)
    workspace = Workspace(folder.absolute())
    settings = _origin(workspace, config).settings()
    if not workspace.exists():
        check_paths(settings, workspace)  # a mistyped --workspace should leave no folder
    with holding(workspace, wait) as terminal:
        month = month or max(workspace.published_months(), default=None)
        if month and (features := published_features(settings, workspace, month)):
            terminal.begin(f"{month} fitting candidates")
            page = compare_candidates(settings, workspace, month, ks, features)
        else:
            check_own_features(settings)
            terminal.begin("starting Prefect")
            with ready_for_stages(workspace, settings.resources):
                from banksom.flows.comparison import compare_from_sources

                page = compare_from_sources(settings, workspace, month, ks)
    print("Nothing was published. To use a candidate from the next month: banksom adopt ID")
    print(f"Page: {page}")


def models(
    as_json: Annotated[bool, typer.Option("--json", help="A list of records")] = False,
    config: Annotated[Path | None, typer.Option(help="Not needed: no setting plays a part")] = None,
    folder: WorkspaceFolder = DEFAULT_WORKSPACE,
) -> None:
    """List every model and candidate, and who adopted which."""
    from banksom.operations.adoption import list_models
    from banksom.workspace.models import read_adoptions

    workspace = _existing(folder)
    listed = list_models(workspace)
    if as_json:
        print(json.dumps([asdict(each) for each in listed], indent=2))
        return
    print(ROW.format("Model", "K", "Fitted", "State", "Labels") if listed else "There is no model.")
    for each in listed:
        print(ROW.format(each.id, each.k, each.fitted, each.state, _spans(each.months)).rstrip())
    for a in read_adoptions(workspace):
        print(f"{a.at}: {a.by} adopted {a.model} from {a.from_month}. {a.note}".rstrip())


def adopt(
    model: Annotated[str, typer.Argument(metavar="ID", help="From `banksom models`")],
    by: Annotated[str | None, typer.Option(help="Who decided [default: your login]")] = None,
    note: Annotated[str, typer.Option(help="Why, for the model card")] = "",
    config: LastConfig = None,
    folder: WorkspaceFolder = DEFAULT_WORKSPACE,
    wait: Wait = False,
) -> None:
    """Have a candidate or an earlier model label the next month that is published."""
    from banksom.operations.adoption import adopt_model
    from banksom.paths import printable
    from banksom.workspace.folders import this_user

    workspace = _existing(folder)
    settings = _origin(workspace, config).settings()
    who = f"{by.strip()} (login {this_user()})" if by and by.strip() else this_user()
    words = (" ".join(printable(text).split()) for text in (who, note))
    with holding(workspace, wait):
        adoption = adopt_model(settings, workspace, model, *words)
    print(
        f"The model {adoption.model} (K = {adoption.k}) labels the months from "
        f"{adoption.from_month} on. No published month has changed."
    )
    if adoption.overrides:
        print(f"It overrides {', '.join(adoption.overrides)} until the settings change.")
    if settings.model.refit in ("on-drift", "always"):
        print('A later refit may replace it. To prevent that, set model.refit = "on-approval".')


def _parse_ks(text: str) -> list[int]:
    from banksom.settings.model import MOST_SEGMENTS

    words = re.findall(r"[^,\s]+", text)
    known = {str(k): k for k in range(2, MOST_SEGMENTS + 1)}
    if not 0 < len({*words}) <= MOST_CANDIDATES or not {*words} <= known.keys():
        raise BanksomError(
            f"--k takes up to {MOST_CANDIDATES} whole numbers from 2 to {MOST_SEGMENTS}, "
            "such as --k 4,6,8."
        )
    return sorted({known[word] for word in words})


def _existing(folder: Path) -> "Workspace":
    from banksom.workspace import Workspace

    workspace = Workspace(folder.absolute())
    if not workspace.exists():
        raise BanksomError(f"{workspace.root} is not a banksom workspace. Check --workspace.")
    return workspace


def _origin(workspace: "Workspace", config: Path | None) -> "Origin":
    from banksom.operations.origin import Origin, last_origin

    origin, last = Origin.of(config), last_origin(workspace) if workspace.exists() else None
    if last and (config is None or last.config == origin.config):
        return last  # with the files that the last run was given
    if origin.config is None and workspace.published_months():
        raise BanksomError("The last run's settings are unknown. Give --config.")
    return origin


def _spans(months: list[str]) -> str:
    spans: list[list[Month]] = []
    for month in map(Month.parse, months):
        if spans and spans[-1][-1] + 1 == month:
            spans[-1][1:] = [month]
        else:
            spans.append([month])
    return ", ".join(" to ".join(map(str, span)) for span in spans)
