"""Making candidates and their page, for `banksom compare` and for drift that awaits approval."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

from banksom.catalogue import feature_name
from banksom.features.store import FeatureTables
from banksom.io.atomic import replacing
from banksom.modelling.samples import Samples, draw_samples, published_horizon
from banksom.modelling.storage import model_id, save_model
from banksom.months import Month
from banksom.operations.in_force import OF_THE_FEATURES, changed_keys
from banksom.profiles.features import profile_features
from banksom.profiles.groups import Groups, SegmentedFeatures
from banksom.profiles.names import name_segments
from banksom.records import Proposal
from banksom.report.comparison import Option, standing_option, write_comparison
from banksom.report.facts import colours_of, to_show
from banksom.report.palette import carry_colours
from banksom.settings import Settings
from banksom.tracking.assignment import inherited_names
from banksom.tracking.candidates import Candidate, Standing, fit_candidates
from banksom.workspace import Workspace
from banksom.workspace.manifest import read_manifest
from banksom.workspace.models import (
    CANDIDATE_FOLDER,
    MODEL_FILE,
    ModelRecord,
    keep_model,
    write_record,
)
from banksom.workspace.results import LABELS_FILE, Published

PAGE_FILE = "comparison.html"
DEFINES_FEATURES = (*OF_THE_FEATURES, "source.rules", "source.columns", "source.accounts")

log = logging.getLogger(__name__)


def published_features(
    settings: Settings, workspace: Workspace, month: Month
) -> FeatureTables | None:
    """Those of the published horizon, unless today's settings would give others."""
    manifest, horizon = read_manifest(workspace.published(month)), published_horizon(settings)
    file = workspace.published(month) / f"features_l{horizon}m.parquet"
    if manifest is None or not Published(month, file.parent).is_whole(file.name):
        return None
    changed = changed_keys(manifest.settings, settings, {*OF_THE_FEATURES, "source"})
    if any(key.startswith(DEFINES_FEATURES) for key in changed):
        return None
    catalogue = settings.features.catalogue.adding(manifest.found_features)
    if any(feature_name(column) not in catalogue for column in pq.read_schema(file).names[1:]):
        return None
    return FeatureTables({horizon: file}, catalogue=catalogue)


def compare_candidates(
    settings: Settings, workspace: Workspace, month: Month, ks: list[int], features: FeatureTables
) -> Path:
    """Keep a candidate for each K, and write their page. Needs the lock."""
    standing, horizon = None, published_horizon(settings)
    for latest in [each for each in workspace.published_months() if each <= month][-1:]:
        published = Published(latest, workspace.published(latest))
        files = published.verified(LABELS_FILE), published.folder / MODEL_FILE
        standing = Standing(published.manifest, *files)
    features = replace(features, files={horizon: features.files[horizon]})
    page = workspace.models / f"compare-{month}-k{'-'.join(map(str, ks))}.html"
    with tempfile.TemporaryDirectory(dir=workspace.scratch) as folder:
        work = Path(folder)
        samples = draw_samples(settings.with_model(k=max(ks)), features, month, work)
        options = []
        for candidate in fit_candidates(settings, month, ks, features, samples, standing):
            option, record = _describe(settings, candidate, features, standing)
            save_model(candidate.model, work / MODEL_FILE)
            keep_model(workspace, record, work)
            options.append(option)
    with replacing(page, workspace.scratch) as draft:
        now = standing_option(standing, features) if standing else None
        write_comparison(draft, month, now, options, settings.report.min_clients)
    for option in options:
        log.info("%s", _summary(option))
    return page


def _summary(option: Option) -> str:
    figures = [f"smallest segment {min(each.share for each in option.segments):.1%}"]
    if option.between_halves is not None:
        figures.insert(0, f"agreement between halves {option.between_halves:.2f}")
    if option.moved is not None:
        figures.append(f"{option.moved:,} clients would move")
    return f"{option.id}, {option.title}: {', '.join(figures)}."


def propose(
    settings: Settings,
    k: int,
    features: FeatureTables,
    samples: Samples,
    standing: Standing,
    folder: Path,
) -> Proposal:
    """Write the candidate of a run with drift into its folder, to be published with it."""
    month = Month.parse(standing.manifest.month)
    [candidate] = fit_candidates(settings, month, [k], features, samples, standing)
    option, record = _describe(settings, candidate, features, standing)
    save_model(candidate.model, folder / CANDIDATE_FOLDER / MODEL_FILE)
    write_record(record, folder / CANDIDATE_FOLDER)
    now = standing_option(standing, features)
    reason, min_clients = standing.manifest.model.reason, settings.report.min_clients
    write_comparison(folder / PAGE_FILE, month, now, [option], min_clients, reason)
    return Proposal(record.id, record.k, option.moved or 0, PAGE_FILE)


def _describe(
    settings: Settings, candidate: Candidate, features: FeatureTables, standing: Standing | None
) -> tuple[Option, ModelRecord]:
    model, segments = candidate.model, candidate.segments
    segmented = SegmentedFeatures(
        features.files[model.horizon],
        model.horizon,
        features.present(model.horizon),
        Groups(candidate.labels),
        features.catalogue,
    )
    earlier = standing.manifest if standing else None
    rows = profile_features(settings, segmented)
    inherited = inherited_names(segments, earlier)
    names = name_segments(settings, rows, features.catalogue, model.segments, inherited)
    continues = {each.segment: each.continues for each in segments}
    colours = carry_colours(continues, colours_of(earlier) if earlier else {})
    moved = None
    if standing:
        before = standing.segments_of(features.client_ids())
        stayed = sum(int((before[candidate.labels == n] == continues[n]).sum()) for n in continues)
        moved = int((before > 0).sum()) - stayed
    new = [number for number in continues if standing and not continues[number]]
    record = ModelRecord(model_id(model), model.k, str(model.month), names.measured, colours)
    shown = to_show(segments, names.shown, colours, new)
    stability = candidate.between_halves
    return Option(record.id, model.month, shown, candidate.labels, stability, moved), record
