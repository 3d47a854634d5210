"""Models that are fitted and numbered as a refit would be, but label nobody until adopted."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from banksom.features.store import FeatureTables
from banksom.gates import pass_gate
from banksom.modelling.fitting import clean, train_model
from banksom.modelling.measures import measure_matrix, measure_model
from banksom.modelling.model import Model, Segments
from banksom.modelling.recipe_choice import choose_recipe
from banksom.modelling.samples import Fit, Samples, published_fits
from banksom.modelling.stability import read_segments
from banksom.modelling.storage import load_model
from banksom.modelling.trials import mixture_trials
from banksom.months import Month
from banksom.parallel import map_in_order
from banksom.records import SegmentSummary
from banksom.settings import Settings
from banksom.tracking.assignment import mean_jaccards, summarise
from banksom.tracking.drift import take_baseline
from banksom.tracking.matching import continuations, numbers_after, wholes
from banksom.tracking.merging import with_merges
from banksom.tracking.splitting import part_jaccards, with_splits
from banksom.workspace.manifest import Manifest


@dataclass(frozen=True)
class Standing:
    """The labels that candidates are set beside."""

    manifest: Manifest
    labels: Path
    model_file: Path

    @cached_property
    def model(self) -> Model:
        return load_model(self.model_file)

    def segments_of(self, client_ids: pa.ChunkedArray) -> Segments:
        return read_segments(self.labels, client_ids)


@dataclass(frozen=True)
class Candidate:
    model: Model
    labels: Segments
    """In the order of the feature files."""
    segments: list[SegmentSummary]
    between_halves: float | None


def fit_candidates(
    settings: Settings,
    month: Month,
    ks: list[int],
    features: FeatureTables,
    samples: Samples,
    standing: Standing | None,
) -> list[Candidate]:
    """For each K, the fit that a run would publish.

    The halves judge its stability, and the fits of the other samples how firm each segment is.
    """
    largest = settings.with_model(k=max(ks))
    before = standing.model if standing else None
    trials = choose_recipe(largest, mixture_trials(largest, samples), before)[0]
    fits = {k: published_fits(settings, k, trials.recipe) for k in ks}
    jobs, resources = [fit for each in fits.values() for fit in each], settings.resources
    at_once = resources.workers(samples.at_once(resources, len(jobs)))
    shared = settings.model_copy(update={"resources": resources.share(at_once)})

    def fit_and_label(fit: Fit) -> tuple[Model, Segments]:
        training = clean(shared, samples.catalogue, fit, samples.read(fit.horizon, fit.sample))
        model = train_model(shared, month, fit, training)
        if fit.sample == 1:  # adopting it must not be a way round the gates
            subject = f"{fit.name} with K = {fit.k}"
            matrix = measure_matrix(shared, fit, samples.sizes[0], training)
            pass_gate("matrix", matrix, month, subject)
            pass_gate("model", measure_model(fit, training, model), month, subject)
        threads = shared.resources.threads
        chunks = features.map_chunks(model.predict, fit.horizon, model.features, threads)
        return model, np.concatenate(chunks)

    results = map_in_order(fit_and_label, jobs, at_once)
    done = dict(zip(jobs, results, strict=True))
    return [
        _candidate(
            settings,
            done[own[0]][0],
            [done[f][1] for f in own],
            trials.between_halves(k),
            features,
            samples,
            standing,
        )
        for k, own in fits.items()
    ]


def _candidate(
    settings: Settings,
    model: Model,
    by_fit: list[Segments],
    between_halves: float | None,
    features: FeatureTables,
    samples: Samples,
    standing: Standing | None,
) -> Candidate:
    sample, earlier = samples.read(model.horizon), np.zeros_like(by_fit[0])
    before = standing.model if standing else None
    if standing:
        earlier = standing.segments_of(features.client_ids())
        unsplit = wholes(earlier, standing.manifest.segments)
        model = model.renumbered(numbers_after(model, by_fit[0], unsplit, before, sample))
    model = replace(model, baseline=take_baseline(model, sample))
    # The numbers in model.split and model.merge mean nothing at another K.
    if standing and before and len(before.numbers) == len(model.numbers):
        merged = with_merges(settings, model)
        model = with_splits(settings, model.month, merged, samples, standing.segments_of)

    threads = settings.resources.threads
    chunks = features.map_chunks(model.assign, model.horizon, model.features, threads)
    labels, confidence = map(np.concatenate, zip(*chunks, strict=True))
    firmness = mean_jaccards(model, labels, by_fit[1:]) | part_jaccards(settings, model, samples)
    segments = summarise(model, labels, confidence, continuations(labels, earlier), firmness)
    return Candidate(model, labels, segments, between_halves)


def count_moves(before: Segments, after: Segments) -> dict[tuple[int, int], int]:
    """The clients for each pair of segments, of those who have one on both sides."""
    pairs = pd.DataFrame({"then": before, "now": after})[(before > 0) & (after > 0)]
    counts = pairs.value_counts(sort=False).sort_index().reset_index()
    return {(then, now): clients for then, now, clients in counts.to_numpy().tolist()}
