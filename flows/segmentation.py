"""The main job: one month, from extracts to published segments."""

from pathlib import Path

from prefect import flow

from banksom.features.windows import require_window
from banksom.ledger import Ledger
from banksom.months import Month
from banksom.partials import plan_partials
from banksom.publishing import new_run
from banksom.run import Run
from banksom.settings import Settings
from banksom.tasks.fan_out import fan_out
from banksom.tasks.features import (
    build_features,
    check_partials,
    find_eligible_clients,
    summarise_bucket,
)
from banksom.tasks.fitting import fit_segments, plan_fits
from banksom.tasks.ingest import gate_ledger, ingest_extracts
from banksom.tasks.labelling import assign_segments, compare_fits, label_with_fit
from banksom.tasks.publishing import publish_results
from banksom.workspace import Workspace


@flow(name="banksom-run", validate_parameters=False, persist_result=False)
def segment_clients(
    settings: Settings, workspace: Workspace, as_of: Month | None = None, refit: bool = False
) -> Path:
    """Segment the clients as of one month, and return the folder of its results."""
    with workspace.locked():
        ledger = ingest_extracts(settings, workspace)
        with new_run(settings, workspace, as_of or ledger.last_complete_month(), refit) as run:
            return segment_month(run, ledger)


def segment_month(run: Run, ledger: Ledger) -> Path:
    gate_ledger(run, ledger)
    require_window(run.settings, ledger, run.month)

    partials = plan_partials(run.settings, run.workspace, ledger, run.month)
    buckets = [
        {"ledger": ledger, "partials": partials, "bucket": bucket}
        for bucket in partials.unbuilt_buckets()
    ]
    fan_out(summarise_bucket, run, buckets)
    check_partials(run, ledger, partials)

    find_eligible_clients(run, partials)
    build_features(run, ledger, partials)

    fits = plan_fits(run)
    fan_out(fit_segments, run, [{"fit": fit} for fit in fits])
    fan_out(label_with_fit, run, [{"fit": fit} for fit in fits])
    compare_fits(run, fits)
    assign_segments(run, fits)

    return publish_results(run)
