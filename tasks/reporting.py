"""Describe the segments: profiles.csv, then report.html."""

from dataclasses import dataclass

import pandas as pd

from banksom.features.store import FeatureTables
from banksom.modelling.samples import Samples
from banksom.modelling.storage import load_model
from banksom.profiles.outcomes import Outcomes
from banksom.profiles.table import Profiles, write_profiles
from banksom.records import ReportFigures, StageResult
from banksom.tasks.stage import stage
from banksom.tracking.history import History
from banksom.tracking.labels import Labels
from banksom.workspace.manifest import Manifest
from banksom.workspace.models import MODEL_FILE
from banksom.workspace.run import Run


@dataclass(frozen=True)
class Report(StageResult):
    colours: dict[int, str]
    figures: ReportFigures


@stage("profiles", is_portable=True)
def profile_segments(run: Run, features: FeatureTables, labels: Labels) -> Profiles:
    return write_profiles(run.settings, features, labels, run.folder, run.work)


@stage("report")
def report_on_segments(
    run: Run,
    manifest: Manifest,
    profiles: Profiles,
    outcomes: Outcomes,
    samples: Samples,
    history: History,
) -> Report:
    from banksom.report.facts import SAMPLE_CLIENTS, Facts
    from banksom.report.writing import write_report  # no other stage needs matplotlib

    model = load_model(run.folder / MODEL_FILE)
    sample, rows = samples.read(model.horizon, limit=SAMPLE_CLIENTS), pd.read_parquet(profiles.file)
    tables = rows, outcomes.read()
    facts = Facts(
        run.settings, manifest, history, samples.catalogue, model, sample, *tables, run.folder
    )
    return Report(facts.colours, write_report(facts))
