"""Starting a run's folder, and publishing it in one step."""

import json
import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from banksom import __version__
from banksom.months import Month
from banksom.operations.freshness import published_manifest, was_refitted_on_request
from banksom.run import Run
from banksom.settings import Settings
from banksom.workspace.fingerprints import file_sha256
from banksom.workspace.folders import FORMAT_VERSION, Workspace

LIBRARIES = (
    "duckdb",
    "great-expectations",
    "numba",
    "numpy",
    "pandas",
    "prefect",
    "pyarrow",
    "scikit-learn",
    "scipy",
)
UNPUBLISHED = ("work", "notes")
RUN_FOLDERS = "[0-9]*T[0-9]*Z-*"


@contextmanager
def new_run(
    settings: Settings, workspace: Workspace, month: Month, refit: bool = False
) -> Iterator[Run]:
    """A run in the scratch folder, which disappears unless it is published."""
    started = datetime.now(UTC)
    run_id = f"{started:%Y%m%dT%H%M%S}Z-{started:%f}"
    # Rebuilding a month must not bring back the model that someone chose to replace in it.
    refit = refit or was_refitted_on_request(workspace, month)
    run = Run(settings, workspace, month, workspace.scratch / run_id, refit)
    try:
        run.work.mkdir(parents=True)
        run.note("format", FORMAT_VERSION)
        run.note("run_id", run_id)
        run.note("month", str(month))
        run.note("started_at", started.isoformat(timespec="seconds"))
        run.note("settings", settings.model_dump(mode="json", by_alias=True))
        versions = {"banksom": __version__, "python": platform.python_version()}
        run.note("versions", versions | {name: version(name) for name in LIBRARIES})
        yield run
    finally:
        shutil.rmtree(run.folder, ignore_errors=True)


def publish(run: Run) -> Path:
    """Point results/YYYY-MM at the run. One rename does it, so readers never see half a run."""
    manifest = run.notes()
    manifest["files"] = {
        path.relative_to(run.folder).as_posix(): {
            "bytes": path.stat().st_size,
            "sha256": file_sha256(path),
        }
        for path in sorted(run.folder.rglob("*"))
        if path.is_file() and path.relative_to(run.folder).parts[0] not in UNPUBLISHED
    }
    text = json.dumps(manifest, indent=2, ensure_ascii=False)
    (run.folder / "manifest.json").write_text(text + "\n", encoding="utf-8")
    for name in UNPUBLISHED:
        shutil.rmtree(run.folder / name)
    _flush(*run.folder.rglob("*"), run.folder)

    kept = run.workspace.runs / str(run.month) / run.folder.name
    kept.parent.mkdir(exist_ok=True)
    link = run.folder.with_suffix(".link")
    link.symlink_to(os.path.relpath(kept, run.workspace.results), target_is_directory=True)
    run.folder.rename(kept)
    _flush(kept.parent, run.workspace.runs)
    published = run.workspace.published(run.month)
    if published.is_dir() and not published.is_symlink():  # restored by a tool that follows links
        published.rename(kept.with_name(f"{kept.name}-restored"))
    link.replace(published)
    _flush(run.workspace.results)
    return published


def prune(workspace: Workspace, keep: int | None) -> list[Path]:
    """Remove all but each month's `keep` newest superseded runs, and return the removed."""
    if keep is None:
        return []
    needed = _needed_runs(workspace)
    removed = []
    for month in workspace.published_months():
        runs = sorted((workspace.runs / str(month)).glob(RUN_FOLDERS), reverse=True)
        removed += [run for run in runs if run.name not in needed][keep:]
    for run in removed:
        shutil.rmtree(run.rename(workspace.scratch / run.name))  # a kill leaves no half run
    return removed


def _needed_runs(workspace: Workspace) -> set[str]:
    """The published ones, and those that they took their model and numbers from."""
    needed = set()
    for month in workspace.published_months():
        manifest = published_manifest(workspace, month) or {}
        previous = manifest.get("fingerprints", {}).get("previous") or {}
        needed |= {workspace.published(month).resolve().name, previous.get("run_id", "")}
    return needed


def _flush(*paths: Path) -> None:
    """Without this, a power cut could keep the rename and lose the files."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
