"""The main job: one month, from extracts to published segments."""

import time
from dataclasses import replace
from pathlib import Path

from prefect import flow

from banksom.features.clients import Clients
from banksom.features.own import check_own_features
from banksom.features.store import FeatureTables
from banksom.ledger import Ledger
from banksom.months import Month
from banksom.operations.failures import month_attempt
from banksom.operations.freshness import (
    is_archived,
    is_up_to_date,
    take_fingerprints,
    up_to_date_month,
)
from banksom.operations.in_force import is_run_again, settings_in_force
from banksom.operations.sources import Sources, side_inputs
from banksom.records import StageResult
from banksom.settings import Settings
from banksom.tasks.artifacts import show_passed_gates, showing_failed_gate
from banksom.tasks.candidates import propose_model
from banksom.tasks.delivery import check_delivery, read_client_table
from banksom.tasks.features import (
    build_features,
    check_partials,
    find_eligible_clients,
    follow_clients,
    plan_buckets,
    summarise_buckets,
)
from banksom.tasks.fitting import (
    choose_k,
    compare_fits,
    fit_within_memory,
    keep_closing_balances,
    label_with_fits,
    measure_drift,
    sample_clients,
)
from banksom.tasks.history import look_back
from banksom.tasks.labelling import assign_segments, choose_model, label_clients
from banksom.tasks.logs import announce
from banksom.tasks.outcome import already_published, report_results, supervised
from banksom.tasks.output import delivering
from banksom.tasks.publishing import Inputs, Segmentation, draft_manifest, publish_results
from banksom.tasks.records import name_run, with_abridged_parameters
from banksom.tasks.reporting import profile_segments, report_on_segments
from banksom.tasks.runner import meanwhile, task_runner
from banksom.tasks.sources import read_sources
from banksom.tracking.decision import awaits_approval
from banksom.tracking.history import History
from banksom.workers import on_cluster
from banksom.workspace import Workspace
from banksom.workspace.results import Published
from banksom.workspace.run import Run, new_run


def segment_clients(
    settings: Settings,
    workspace: Workspace,
    as_of: Month | None = None,
    refit: bool = False,
    force: bool = False,
    is_named: bool = True,
) -> Path:
    """Segment the clients as of one month, unless it is up to date. Returns its results' folder.

    `is_named` is false for a backfill or the schedule, where new settings rebuild no month.
    """
    configured = run_month.with_options(
        task_runner=task_runner(settings.resources),
        flow_run_name=str(as_of or "last complete month"),
    )
    return with_abridged_parameters(configured)(settings, workspace, as_of, refit, force, is_named)


@flow(name="banksom-run", validate_parameters=False, persist_result=False)
def run_month(
    settings: Settings,
    workspace: Workspace,
    as_of: Month | None,
    refit: bool,
    force: bool,
    is_named: bool,
) -> Path:
    def may_skip(month: Month) -> bool:
        return not (refit or force or (is_named and is_run_again(settings, workspace, month)))

    with (
        supervised(settings, workspace),
        workspace.locked(),
        delivering(settings, workspace),
        on_cluster(settings.resources, workspace.scratch),
    ):
        if (month := up_to_date_month(settings, workspace, as_of)) and may_skip(month):
            name_run(str(month))
            return already_published(workspace, month)

        check_own_features(settings)
        started = time.perf_counter()
        ledger, sources = read_sources(settings, workspace)
        ingest = StageResult(timings={"ingest": round(time.perf_counter() - started, 3)})
        month = as_of or sources.default_month
        name_run(str(month))
        in_force, kept = settings, list[str]()
        if not (refit or force):
            in_force, kept = settings_in_force(settings, workspace, month, is_named)
        with new_run(in_force, workspace, month, refit) as run:
            with month_attempt(run, sources), showing_failed_gate(run):
                if may_skip(month) and is_up_to_date(settings, workspace, sources, month):
                    if not is_archived(in_force, workspace, sources, month):
                        check_delivery(run, ledger)  # unreadable rows change no fingerprint
                    show_passed_gates(Published(month, workspace.published(month)).manifest)
                    return already_published(workspace, month)
                if kept:
                    announce(
                        f"{month} keeps the settings that were in force: {', '.join(kept)}. "
                        "--force would use today's."
                    )
                results = build_month(run, ledger, sources, ingest)
            report_results(run, results)
        return results


def build_month(run: Run, ledger: Ledger, sources: Sources, ingest: StageResult) -> Path:
    history = look_back(run)
    inputs = prepare_inputs(run, ledger, sources, history, ingest)
    months = inputs.fingerprints.months
    with meanwhile(keep_closing_balances, run, inputs.partials, months) as balances:
        found = find_segments(run, inputs.clients, inputs.features, history)
    inputs = replace(inputs, others=[*inputs.others, balances.result()])
    return report_and_publish(run, inputs, found)


def prepare_inputs(
    run: Run, ledger: Ledger, sources: Sources, history: History, ingest: StageResult
) -> Inputs:
    with meanwhile(read_client_table, run, ledger) as loading:
        delivery, sides = check_delivery(run, ledger), side_inputs(run.settings, run.workspace)
        planned = plan_buckets(run, ledger, wait_for=[delivery])
        buckets = summarise_buckets(run, ledger, planned)
        partials = check_partials(run, ledger, planned, buckets)
        clients = find_eligible_clients(run, partials)
    table = loading.result()
    if table.file:
        sources.client_tables[str(run.month)] = table.content
    features = build_features(run, ledger, partials, clients, table, history)
    fingerprints = take_fingerprints(run.settings, run.workspace, sources, run.month, run.refit)
    others = [ingest, table, planned, *buckets.result()]
    outcomes = follow_clients(run, history, partials, clients, features)
    return Inputs(fingerprints, delivery, partials, clients, features, others, outcomes, sides)


def find_segments(
    run: Run, clients: Clients, features: FeatureTables, history: History
) -> Segmentation:
    run = replace(run, settings=history.in_force(run.settings))
    samples = sample_clients(run, features)
    plan = choose_k(run, samples, history)
    fits = fit_within_memory(run, samples, plan)
    with meanwhile(measure_drift, run, history, samples, fits) as drift:
        by_fits = label_with_fits(run, features, fits)
        comparison = compare_fits(run, plan, by_fits)

    review = drift.result()
    model = choose_model(run, history, review, fits, comparison, samples)
    assigned = assign_segments(run, model, features, samples, comparison, history)
    labels = label_clients(run, assigned, clients, features, history)
    profiles = profile_segments(run, features, labels)
    others = [by_fits, model]
    return Segmentation(
        history,
        samples,
        plan,
        fits.result(),
        comparison,
        review,
        assigned,
        labels,
        profiles,
        others,
    )


def report_and_publish(run: Run, inputs: Inputs, found: Segmentation) -> Path:
    manifest = draft_manifest(run, inputs, found)
    if awaits_approval(run.settings, found.history, found.review):
        manifest = propose_model(run, manifest, inputs.features, found)
    report = report_on_segments(
        run, manifest, found.profiles, inputs.outcomes, found.samples, found.history
    )
    return publish_results(run, manifest, report)
