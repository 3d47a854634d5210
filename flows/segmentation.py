"""The main job: one month, from extracts to published segments."""

import time
from pathlib import Path

from prefect import flow
from prefect.runtime import flow_run

from banksom.features.partials import plan_partials
from banksom.features.windows import require_window
from banksom.ledger import Ledger
from banksom.months import Month
from banksom.operations.failures import month_attempt
from banksom.operations.freshness import is_up_to_date, note_fingerprints, up_to_date_month
from banksom.run import Run
from banksom.settings import Settings
from banksom.tasks.artifacts import showing_failed_gate
from banksom.tasks.fan_out import fan_out
from banksom.tasks.features import (
    build_features,
    check_partials,
    find_eligible_clients,
    summarise_bucket,
)
from banksom.tasks.fitting import fit_segments, plan_fits
from banksom.tasks.ingest import gate_ledger
from banksom.tasks.labelling import assign_segments, compare_fits, label_with_fit
from banksom.tasks.outcome import already_published, report_results, supervised
from banksom.tasks.publishing import publish_results
from banksom.tasks.records import name_run
from banksom.tasks.reporting import profile_segments, report_on_segments
from banksom.tasks.sources import read_sources
from banksom.workspace import Workspace
from banksom.workspace.publishing import new_run


@flow(
    name="banksom-run",
    flow_run_name=lambda: str(flow_run.parameters["as_of"] or "last complete month"),
    validate_parameters=False,
    persist_result=False,
)
def segment_clients(
    settings: Settings,
    workspace: Workspace,
    as_of: Month | None = None,
    refit: bool = False,
    force: bool = False,
) -> Path:
    """Segment the clients as of one month, unless it is up to date. Returns its results' folder."""
    may_skip = not (refit or force)
    with supervised(settings, workspace), workspace.locked():
        if may_skip and (month := up_to_date_month(settings, workspace, as_of)):
            name_run(str(month))
            return already_published(workspace, month)

        started = time.perf_counter()
        ledger, sources = read_sources(settings, workspace)
        ingest_seconds = round(time.perf_counter() - started, 3)
        month = as_of or ledger.last_complete_month()
        name_run(str(month))
        with new_run(settings, workspace, month, refit) as run:
            run.note("timings/ingest", ingest_seconds)
            with month_attempt(run, sources), showing_failed_gate(run):
                gate_ledger(run, ledger)
                if may_skip and is_up_to_date(settings, workspace, sources, month):
                    return already_published(workspace, month)
                note_fingerprints(run, sources)
                results = segment_month(run, ledger)
            report_results(run, results)
        return results


def segment_month(run: Run, ledger: Ledger) -> Path:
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

    profile_segments(run)
    report_on_segments(run)

    return publish_results(run)
