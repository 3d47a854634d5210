"""Publishing a run in one step, and pruning those that it supersedes."""

import os
import platform
import shutil
from importlib.metadata import version
from pathlib import Path

from banksom import __version__
from banksom.workspace.folders import Workspace
from banksom.workspace.hashes import file_hashes
from banksom.workspace.manifest import Manifest, StoredFile, read_manifest, write_manifest
from banksom.workspace.models import keep_models_of
from banksom.workspace.run import Run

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
RUN_FOLDERS = "[0-9]*T[0-9]*Z-*"


def versions() -> dict[str, str]:
    own = {"banksom": __version__, "python": platform.python_version()}
    return own | {name: version(name) for name in LIBRARIES}


def publish(run: Run, manifest: Manifest) -> Path:
    """Point results/YYYY-MM at the run. One rename does it, so readers never see half a run."""
    shutil.rmtree(run.work)
    paths = sorted(path.relative_to(run.folder) for path in run.folder.rglob("*") if path.is_file())
    memo, threads = run.workspace.hashes(run.month), run.settings.resources.threads
    hashes = file_hashes(paths, memo, run.workspace.scratch, threads, run.folder)
    files = {
        path.as_posix(): StoredFile((run.folder / path).stat().st_size, sha256)
        for path, sha256 in zip(paths, hashes, strict=True)
    }
    write_manifest(manifest.model_copy(update={"files": files}), run.folder)
    _flush(*run.folder.rglob("*"), run.folder)

    kept = run.workspace.runs / str(run.month) / run.folder.name
    kept.parent.mkdir(exist_ok=True)
    link = run.folder.with_suffix(".link")
    link.symlink_to(os.path.relpath(kept, run.workspace.results), target_is_directory=True)
    run.workspace.mark_as_original()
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
    if removed:
        keep_models_of(workspace, removed)
    for run in removed:
        shutil.rmtree(run.rename(workspace.scratch / run.name))  # a kill leaves no half run
    return removed


def _needed_runs(workspace: Workspace) -> set[str]:
    """The published ones, and those that they took their model and numbers from."""
    needed = set()
    for month in workspace.published_months():
        needed.add(workspace.published(month).resolve().name)
        manifest = read_manifest(workspace.published(month))
        if manifest and manifest.fingerprints.previous:
            needed.add(manifest.fingerprints.previous.run_id or "")
    return needed


def _flush(*paths: Path) -> None:
    """Without this, a power cut could keep the rename and lose the files."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
