"""Starting a run's folder, and publishing it in one step."""

import json
import os
import platform
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from banksom import __version__
from banksom.months import Month
from banksom.run import Run
from banksom.settings import Settings
from banksom.workspace import FORMAT_VERSION, Workspace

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


@contextmanager
def new_run(
    settings: Settings, workspace: Workspace, month: Month, refit: bool = False
) -> Iterator[Run]:
    """A run in the scratch folder, which disappears unless it is published."""
    started = datetime.now(UTC)
    run_id = f"{started:%Y%m%dT%H%M%S}Z-{secrets.token_hex(3)}"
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
    manifest = json.dumps(run.notes(), indent=2, ensure_ascii=False)
    (run.folder / "manifest.json").write_text(manifest + "\n", encoding="utf-8")
    shutil.rmtree(run.work)
    shutil.rmtree(run.folder / "notes")
    _flush(*run.folder.rglob("*"), run.folder)

    kept = run.workspace.runs / str(run.month) / run.folder.name
    kept.parent.mkdir(exist_ok=True)
    link = run.folder.with_suffix(".link")
    link.symlink_to(os.path.relpath(kept, run.workspace.results), target_is_directory=True)
    run.folder.rename(kept)
    _flush(kept.parent, run.workspace.runs)
    published = link.replace(run.workspace.published(run.month))
    _flush(run.workspace.results)
    return published


def _flush(*paths: Path) -> None:
    """Without this, a power cut could keep the rename and lose the files."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
