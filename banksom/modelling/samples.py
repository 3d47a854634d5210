"""The samples of clients, and the fit that each has on each horizon."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.catalogue import Catalogue
from banksom.errors import BanksomError
from banksom.features.store import FeatureTables
from banksom.io.database import connect
from banksom.months import Month
from banksom.parallel import map_in_order
from banksom.records import StageResult
from banksom.settings import Settings
from banksom.settings.model import RecipeName
from banksom.settings.resources import Resources

LARGEST_SAMPLE_AT_LEAST = 10_000
ANY_SAMPLE_AT_LEAST = 10
FIT_BYTES_A_VALUE = 40
"""A fit holds about seven float32 copies of its sample, and the rest is room for all else."""
AS_IN_MEMORY = {"compression": None, "use_dictionary": False, "write_statistics": False}
"""A sample is read once or twice and then removed, so to make it smaller would not pay."""


@dataclass(frozen=True)
class Fit:
    horizon: int
    sample: int
    """Counted from 1, the largest first."""
    k: int
    recipe: RecipeName | None = field(default=None, compare=False)
    """If the settings leave a choice, the one that was made."""

    @property
    def name(self) -> str:
        return f"{self.horizon}M_SAMP{self.sample}"


@dataclass(frozen=True)
class Samples(StageResult):
    folder: Path
    sizes: list[int]
    catalogue: Catalogue

    @property
    def memory_gb(self) -> float:
        """What a fit of the largest sample needs."""
        return max(self.sizes) * len(self.catalogue) * FIT_BYTES_A_VALUE / 1e9

    def at_once(self, resources: Resources, jobs: int) -> int:
        """How many of `jobs` that each hold a sample the memory has room for."""
        return max(1, min(jobs, int(resources.memory_gb / self.memory_gb)))

    def file(self, horizon: int, sample: int) -> Path:
        return self.folder / f"{horizon}M_SAMP{sample}.parquet"

    def read(self, horizon: int, sample: int = 1, limit: int | None = None) -> pd.DataFrame:
        """By client id, in the order of its hash: the first `limit` are a random sample too."""
        with pq.ParquetFile(self.file(horizon, sample)) as file:
            table = next(file.iter_batches(limit or file.metadata.num_rows, use_threads=False))
        frame: pd.DataFrame = table.to_pandas(use_threads=False)
        return frame.set_index("client_id")


def published_horizon(settings: Settings) -> int:
    return settings.model.horizon or settings.features.horizons[-1]


def list_fits(settings: Settings, k: int, recipe: RecipeName | None = None) -> list[Fit]:
    samples = range(1, len(settings.sampling.fractions) + 1)
    return [Fit(h, sample, k, recipe) for h in settings.features.horizons for sample in samples]


def published_fits(settings: Settings, k: int, recipe: RecipeName | None = None) -> list[Fit]:
    """Those of the published horizon. The first, of the largest sample, is the one to publish."""
    horizon = published_horizon(settings)
    return [fit for fit in list_fits(settings, k, recipe) if fit.horizon == horizon]


def sample_sizes(clients: int, fractions: tuple[float, ...], k: int) -> list[int]:
    growth = max(1.0, min(LARGEST_SAMPLE_AT_LEAST, clients) / (max(fractions) * clients))
    smallest = min(clients, max(ANY_SAMPLE_AT_LEAST, k))
    return [max(smallest, round(clients * fraction * growth)) for fraction in fractions]


def draw_samples(settings: Settings, features: FeatureTables, as_of: Month, work: Path) -> Samples:
    """Store each fit's features, reading every feature file once."""
    ids, model = features.client_ids(), settings.model
    k = model.k_range[0] if model.k == "auto" else model.k
    if len(ids) < k:
        raise BanksomError(
            f"{len(ids)} clients are eligible in {as_of}, too few for {k} segments. "
            "Lower model.k, or loosen the [eligibility] settings."
        )
    sizes = sample_sizes(len(ids), settings.sampling.fractions, k)
    samples = Samples(work / "samples", sizes, features.catalogue)
    samples.folder.mkdir(exist_ok=True)
    with connect(settings.resources, work) as db:
        eligible = pa.table({"client_id": ids, "file_row": np.arange(len(ids))})
        db.connection.register("eligible", eligible)
        drawn = [
            db.arrow("modelling/sample", salt=f"{model.seed}:{number}:", size=size)
            for number, size in enumerate(samples.sizes, start=1)
        ]

    is_drawn = np.zeros(len(ids), bool)
    for table in drawn:
        is_drawn[table["file_row"].to_numpy()] = True
    rows, places = np.flatnonzero(is_drawn), is_drawn.cumsum() - 1

    def store(horizon: int) -> None:
        names, threads = features.present(horizon), settings.resources.threads
        values = features.take(horizon, names, rows, threads)

        def write(number: int) -> None:
            table = drawn[number - 1]
            own = places.take(table["file_row"])
            columns = [table["client_id"], *(column.take(own) for column in values)]
            sample = pa.table(columns, ["client_id", *names])
            pq.write_table(sample, samples.file(horizon, number), **AS_IN_MEMORY)

        list(map_in_order(write, range(1, len(drawn) + 1), threads))

    for horizon in features.files:
        store(horizon)
    return samples
