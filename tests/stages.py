"""The stages from the features on, as a notebook runs them, for banks that are made as frames."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from banksom.features.clients import Clients
from banksom.features.partials import Partials
from banksom.features.store import FeatureTables
from banksom.ledger.gate import Delivery
from banksom.months import Month
from banksom.operations.summary import closing_lines
from banksom.records import FunnelStep, InputFile, RowCounts
from banksom.settings import Settings
from banksom.workspace import Workspace
from banksom.workspace.manifest import Fingerprints, read_manifest
from banksom.workspace.publishing import publish
from banksom.workspace.run import new_run

ONE_FIT = {"features": {"horizons": [12]}, "sampling": {"fractions": [1]}}


def write_features(run, features_of, ineligible=()):
    """`features_of(horizon)` is indexed by client id, with columns named without the horizon."""
    files = {h: run.folder / f"features_l{h}m.parquet" for h in run.settings.features.horizons}
    for horizon, file in files.items():
        features = features_of(horizon).astype(float).copy().rename_axis("client_id")
        features.add_suffix(f"_L{horizon}M").reset_index().to_parquet(file)
    status = dict.fromkeys(features.index, "eligible") | dict.fromkeys(ineligible, "low_inflow")
    statuses = run.work / "clients.parquet"
    rows = pd.DataFrame(status.items(), columns=["client_id", "status"])
    rows.assign(provisional_months=float("nan")).to_parquet(statuses)
    funnel = [FunnelStep("Clients in the window", len(status)), FunnelStep("Pass", len(features))]
    return Clients(statuses, [], funnel), FeatureTables(
        files, catalogue=run.settings.features.catalogue
    )


@dataclass
class Result:
    folder: Path

    def __post_init__(self):
        self.manifest = read_manifest(self.folder)
        self.model, self.summary = self.manifest.model, " ".join(closing_lines(self.manifest))
        self.labels = pd.read_parquet(self.folder / "labels.parquet").set_index("client_id")
        self.segments = self.labels["segment"]
        self.by_fit = pd.read_parquet(self.folder / "fit_labels.parquet").set_index("client_id")
        self.migration = pd.read_csv(self.folder / "migration.csv")

    def kept(self):
        return (self.segments == self.labels["previous_segment"]).mean()


def segment_run(run, clients, features, has_report=False):
    from banksom.flows.segmentation import find_segments, report_and_publish
    from banksom.tasks.direct import without_server
    from banksom.tasks.history import look_back
    from banksom.tasks.publishing import Inputs, draft_manifest

    delivery = Delivery([InputFile("bank.csv", "0" * 64, 1)], RowCounts(1, 1, {}, 0))
    fingerprints = Fingerprints({}, None, None, run.refit)
    inputs = Inputs(fingerprints, delivery, Partials({}, 1), clients, features, [])

    with without_server(run.settings.resources.workers(run.settings.resources.threads)):
        found = find_segments(run, clients, features, look_back(run))
        if has_report:
            return Result(report_and_publish(run, inputs, found).resolve())
        return Result(publish(run, draft_manifest(run, inputs, found)).resolve())


def segment(root, table, month="2025-12", refit=False, ineligible=(), has_report=False, **given):
    """Publish a month in the workspace `root`. `table` is a frame, or gives each horizon's."""
    # The evidence for nine values of K would take most of the time.
    given["model"] = {"k_range": [2, 2], **given.get("model", {})}
    workspace = Workspace(root)
    workspace.create()
    features_of = table if callable(table) else lambda _: table
    with new_run(Settings.model_validate(given), workspace, Month.parse(month), refit) as run:
        return segment_run(run, *write_features(run, features_of, ineligible), has_report)
