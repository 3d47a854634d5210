"""The samples of clients, and the fit that each has on each horizon."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from banksom.errors import BanksomError
from banksom.modelling.features import client_ids, count_clients, present_features, read_chunks
from banksom.run import Run
from banksom.settings import Settings

LARGEST_SAMPLE_AT_LEAST = 10_000
ANY_SAMPLE_AT_LEAST = 10


@dataclass(frozen=True)
class Fit:
    horizon: int
    sample: int
    """Counted from 1, the largest first."""
    k: int

    @property
    def name(self) -> str:
        return f"{self.horizon}M_SAMP{self.sample}"


def published_horizon(settings: Settings) -> int:
    return settings.model.horizon or settings.features.horizons[-1]


def list_fits(settings: Settings, k: int) -> list[Fit]:
    samples = range(1, len(settings.sampling.fractions) + 1)
    return [Fit(horizon, sample, k) for horizon in settings.features.horizons for sample in samples]


def published_fit(settings: Settings, fits: list[Fit]) -> Fit:
    return next(f for f in fits if (f.horizon, f.sample) == (published_horizon(settings), 1))


def sample_sizes(clients: int, fractions: tuple[float, ...], k: int) -> list[int]:
    growth = max(1.0, min(LARGEST_SAMPLE_AT_LEAST, clients) / (max(fractions) * clients))
    smallest = min(clients, max(ANY_SAMPLE_AT_LEAST, k))
    return [max(smallest, round(clients * fraction * growth)) for fraction in fractions]


def draw_samples(run: Run, k: int) -> None:
    """Store each fit's features, reading every feature file once."""
    clients = count_clients(run)
    if clients < k:
        raise BanksomError(
            f"{clients} clients are eligible in {run.month}, too few for {k} segments. "
            "Lower model.k, or loosen the [eligibility] settings."
        )
    sizes = sample_sizes(clients, run.settings.sampling.fractions, k)
    seed = run.settings.model.seed
    with run.connect() as database:
        eligible = client_ids(run).append_column("place", [np.arange(clients)])
        database.connection.register("eligible", eligible)
        samples = [
            database.frame("modelling/sample", salt=f"{seed}:{n}:", size=size)["place"].to_numpy()
            for n, size in enumerate(sizes, start=1)
        ]
    for number, places in enumerate(samples, start=1):
        np.save(run.work / f"places_{number}.npy", places)
    horizons = run.settings.features.horizons
    with ThreadPoolExecutor(run.settings.resources.workers(len(horizons))) as pool:
        list(pool.map(lambda horizon: _store_samples(run, horizon, samples), horizons))
    run.note("samples", {f"SAMP{n}": size for n, size in enumerate(sizes, start=1)})


def _store_samples(run: Run, horizon: int, samples: list[NDArray[np.int64]]) -> None:
    """A sample's clients stay in the order of their hash, whatever their order in the file."""
    names = present_features(run, horizon)
    matrices = [np.empty((len(places), len(names)), np.float32) for places in samples]
    start = 0
    for chunk in read_chunks(run, horizon, names):
        for matrix, places in zip(matrices, samples, strict=True):
            is_here = (places >= start) & (places < start + len(chunk))
            matrix[is_here] = chunk.to_numpy()[places[is_here] - start]
        start += len(chunk)
    for number, matrix in enumerate(matrices, start=1):
        np.save(_sample_path(run, horizon, number), np.ascontiguousarray(matrix.T))


def read_sample(run: Run, fit: Fit, limit: int | None = None) -> pd.DataFrame:
    """The first `limit` clients of a sample are a random sample themselves."""
    values = np.array(np.load(_sample_path(run, fit.horizon, fit.sample), mmap_mode="r")[:, :limit])
    return pd.DataFrame(values.T, columns=present_features(run, fit.horizon), copy=False)


def sample_places(run: Run, sample: int) -> NDArray[np.int64]:
    """The rows of the feature files that hold the sample's clients."""
    places: NDArray[np.int64] = np.load(run.work / f"places_{sample}.npy")
    return places


def _sample_path(run: Run, horizon: int, sample: int) -> Path:
    return run.work / f"sample_{horizon}m_{sample}.npy"
