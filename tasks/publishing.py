"""The last stages: gather what the others returned into the manifest, and publish."""

from dataclasses import dataclass, field
from pathlib import Path

from banksom.catalogue import Feature
from banksom.features.clients import Clients
from banksom.features.partials import Partials
from banksom.features.store import FeatureTables
from banksom.ledger.gate import Delivery
from banksom.modelling.fitting import Fitted
from banksom.modelling.samples import Samples
from banksom.modelling.stability import Comparison
from banksom.modelling.verdict import judge
from banksom.profiles.outcomes import Outcomes
from banksom.profiles.table import Profiles
from banksom.records import SideInput, StageResult
from banksom.tasks.logs import announce
from banksom.tasks.reporting import Report
from banksom.tasks.stage import plain_task, working
from banksom.tracking.assignment import Assignment
from banksom.tracking.decision import Review
from banksom.tracking.history import History
from banksom.tracking.labels import Labels
from banksom.tracking.planning import Plan
from banksom.workspace.folders import FORMAT_VERSION
from banksom.workspace.manifest import Fingerprints, Manifest
from banksom.workspace.publishing import prune, publish, versions
from banksom.workspace.run import Run


@dataclass(frozen=True)
class Inputs:
    """What the stages from the ledger to the features returned."""

    fingerprints: Fingerprints
    delivery: Delivery
    partials: Partials
    clients: Clients
    features: FeatureTables
    others: list[StageResult]
    outcomes: Outcomes = field(default_factory=Outcomes)
    side_inputs: list[SideInput] = field(default_factory=list)


@dataclass(frozen=True)
class Segmentation:
    """What the stages from the features to the profiles returned."""

    history: History
    samples: Samples
    plan: Plan
    fits: list[Fitted]
    comparison: Comparison
    review: Review
    assigned: Assignment
    labels: Labels
    profiles: Profiles
    others: list[StageResult]


@plain_task("{run.month} manifest")
def draft_manifest(run: Run, inputs: Inputs, found: Segmentation) -> Manifest:
    parts = [*vars(inputs).values(), *inputs.others, *found.fits, *vars(found).values()]
    results = [part for part in [*parts, *found.others] if isinstance(part, StageResult)]
    with working(run.workspace, f"{run.month} reporting"):
        return Manifest(
            format=FORMAT_VERSION,
            run_id=run.id,
            month=str(run.month),
            started_at=run.started.isoformat(timespec="seconds"),
            settings=run.settings.model_dump(mode="json", by_alias=True),
            versions=versions(),
            fingerprints=inputs.fingerprints,
            inputs=inputs.delivery.inputs,
            side_inputs=inputs.side_inputs,
            rows=inputs.delivery.rows,
            accounts_without_holder=inputs.delivery.accounts_without_holder,
            funnel=inputs.clients.funnel,
            provisional=found.assigned.provisional,
            absent_features=inputs.features.absent,
            found_features=_found_features(run, inputs.features),
            clients_without_quality_banking=inputs.features.clients_without_quality_banking,
            samples={f"SAMP{n}": size for n, size in enumerate(found.samples.sizes, start=1)},
            recipe_choice=found.plan.recipe_choice,
            k_choice=found.plan.k_choice,
            fits={each.fit.name: each.summary for each in found.fits},
            stability=found.comparison.stability,
            support=judge(
                found.plan.separation, found.comparison.stability, found.assigned.segments
            ),
            drift=found.review.drift,
            model=found.assigned.model,
            adoptions=found.history.adoptions,
            segments=found.assigned.segments,
            colours=found.assigned.colours,
            names=found.labels.names,
            renamed=found.labels.renamed,
            matching=found.assigned.matching,
            migration=found.assigned.migration,
            client_columns_not_profiled=found.profiles.client_columns_not_profiled,
            proxies=found.profiles.proxies,
            gates={name: gate for each in results for name, gate in each.gates.items()},
            timings={name: seconds for each in results for name, seconds in each.timings.items()},
        )


def _found_features(run: Run, features: FeatureTables) -> list[Feature]:
    present, defined = features.present(max(features.files)), run.settings.features.catalogue
    return [features.catalogue[name] for name in present if name not in defined]


@plain_task("{run.month} publish")
def publish_results(run: Run, manifest: Manifest, report: Report) -> Path:
    timings = manifest.timings | report.timings
    reported = {"colours": report.colours, "report": report.figures, "timings": timings}
    with working(run.workspace, f"{run.month} publishing"):
        results = publish(run, manifest.model_copy(update=reported))
        if removed := prune(run.workspace, run.settings.retention.superseded_runs):
            announce(f"Superseded runs removed: {len(removed)}.")
    return results
