"""Candidates: the one that drift makes under approval, and those of `banksom compare`."""

from pathlib import Path

from banksom.features.store import FeatureTables
from banksom.tasks.publishing import Segmentation
from banksom.tasks.stage import plain_task, working
from banksom.tracking.candidates import Standing
from banksom.workspace.manifest import Manifest
from banksom.workspace.models import MODEL_FILE
from banksom.workspace.run import Run


@plain_task("{run.month} candidate")
def propose_model(
    run: Run, manifest: Manifest, features: FeatureTables, found: Segmentation
) -> Manifest:
    from banksom.operations.comparison import propose
    from banksom.report.facts import colours_now

    with working(run.workspace, f"{run.month} reporting"):
        coloured = manifest.model_copy(update={"colours": colours_now(manifest, found.history)})
        standing = Standing(coloured, found.labels.file, run.folder / MODEL_FILE)
        settings, k = found.history.in_force(run.settings), found.plan.fits[0].k
        proposal = propose(settings, k, features, found.samples, standing, run.folder)
        return manifest.model_copy(update={"candidate": proposal})


@plain_task("{run.month} compare")
def compare_models(run: Run, ks: list[int], features: FeatureTables) -> Path:
    from banksom.operations.comparison import compare_candidates

    with working(run.workspace, f"{run.month} fitting candidates"):
        return compare_candidates(run.settings, run.workspace, run.month, ks, features)
