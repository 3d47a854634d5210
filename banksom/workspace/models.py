"""Every model of a workspace, and the log of adoptions.

A published model lies in its runs, and a candidate that drift made in the run that made it. The
rest lie in runs/models/: the candidates of `compare`, adopted models, and those of pruned runs.
"""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from banksom.errors import BanksomError
from banksom.io.atomic import replacing, write_text
from banksom.records import Adoption
from banksom.workspace.folders import Workspace
from banksom.workspace.manifest import MANIFEST_FILE, Manifest, read_manifest

MODEL_FILE = "model.json"
RECORD_FILE = "record.json"
CANDIDATE_FOLDER = "candidate"
ADOPTIONS_FILE = "adoptions.json"


@dataclass(frozen=True)
class ModelRecord:
    """What it takes to list a model, and to bring it back as people knew it."""

    id: str
    k: int
    fitted: str
    names: dict[int, str]
    """The measured ones."""
    colours: dict[int, str]
    last_run: str = ""
    """The last run that published it. A candidate has none."""


@dataclass(frozen=True)
class KnownModel:
    record: ModelRecord
    folders: list[Path]
    """Each holds a copy."""


_RECORD, _ADOPTIONS = TypeAdapter(ModelRecord), TypeAdapter(list[Adoption])


def known_models(workspace: Workspace) -> dict[str, KnownModel]:
    """By id, in the order of their months. Names and colours are those first published."""
    known: dict[str, KnownModel] = {}
    for record, folder in _copies(workspace):
        first = known.get(record.id) or KnownModel(record, [])
        named = first.record if first.record.last_run else record
        last_run = max(first.record.last_run, record.last_run)
        known[record.id] = KnownModel(replace(named, last_run=last_run), [*first.folders, folder])
    return dict(sorted(known.items(), key=lambda item: (item[1].record.fitted, item[1].record.k)))


def _copies(workspace: Workspace) -> Iterator[tuple[ModelRecord, Path]]:
    candidates = workspace.runs.glob(f"*/*/{CANDIDATE_FOLDER}/{RECORD_FILE}")
    for path in (*sorted(workspace.models.glob(f"*/{RECORD_FILE}")), *sorted(candidates)):
        try:
            yield _RECORD.validate_json(path.read_bytes()), path.parent
        except (OSError, ValueError):  # one damaged candidate must not stop the monthly run
            continue
    runs = [path.parent for path in workspace.runs.glob(f"*/*/{MANIFEST_FILE}")]
    for folder in sorted(runs, key=lambda folder: folder.name):
        if manifest := read_manifest(folder):
            yield _published(manifest), folder


def _published(manifest: Manifest) -> ModelRecord:
    model, names = manifest.model, manifest.names.measured
    return ModelRecord(model.id, model.k, model.month, names, manifest.colours, manifest.run_id)


def write_record(record: ModelRecord, folder: Path) -> None:
    (folder / RECORD_FILE).write_bytes(_RECORD.dump_json(record, indent=2))


def keep_model(workspace: Workspace, record: ModelRecord, source: Path) -> None:
    """Copy the model in `source` to where no pruning reaches. Needs the lock."""
    folder = workspace.models / record.id
    # A file at a time and the record last, so that a kill loses no copy that was there.
    for name in (MODEL_FILE, Path(MODEL_FILE).with_suffix(".npz")):
        with replacing(folder / name, workspace.scratch) as draft:
            shutil.copyfile(source / name, draft)
    with replacing(folder / RECORD_FILE, workspace.scratch) as draft:
        write_record(record, draft.parent)


def keep_models_of(workspace: Workspace, runs: list[Path]) -> None:
    """Before these runs are pruned."""
    for known in known_models(workspace).values():
        if all(any(folder.is_relative_to(run) for run in runs) for folder in known.folders):
            for folder in known.folders:
                if len([*folder.glob("model.*")]) == 2:
                    keep_model(workspace, known.record, folder)


def read_adoptions(workspace: Workspace) -> list[Adoption]:
    """The oldest first."""
    path = workspace.models / ADOPTIONS_FILE
    try:
        return _ADOPTIONS.validate_json(path.read_bytes()) if path.exists() else []
    except ValueError:
        raise BanksomError(
            f"{path} is damaged, and it says which model is in force. Restore it from a backup. "
            "The last published manifest.json also lists the adoptions up to its month."
        ) from None


def add_adoption(workspace: Workspace, adoption: Adoption) -> None:
    """Needs the lock."""
    text = _ADOPTIONS.dump_json([*read_adoptions(workspace), adoption], indent=2).decode()
    write_text(workspace.models / ADOPTIONS_FILE, text + "\n", workspace.scratch)


def pending_adoption(workspace: Workspace) -> Adoption | None:
    """The last one, if no month has been published under it."""
    latest = max(map(str, workspace.published_months()), default="")
    return next((a for a in read_adoptions(workspace)[-1:] if a.from_month > latest), None)
