"""What the user asks of `banksom cluster`, checked before the table is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from banksom.cluster.checks import MAX_PAIRED_ROWS
from banksom.cluster.methods import METHODS
from banksom.cluster.scaling import Scaling
from banksom.errors import BanksomError

MAX_K = 100
QUADRATIC_SAMPLE = 5_000
LINEAR_SAMPLE = 100_000


@dataclass(frozen=True)
class Options:
    method: str
    k: int | None = None
    """None chooses it."""
    max_k: int | None = None
    scale: Scaling = "z"
    columns: Sequence[str] = ()
    categorical: Sequence[str] = ()
    distance: str | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    clean: bool = True
    sample: int | None = None
    seed: int = 0
    criterion: str | None = None
    noise: float = 0.0
    dash: Literal["zero", "missing"] | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise BanksomError(f"--method is one of {', '.join(METHODS)}, not {self.method!r}.")
        for is_wrong, message in self._faults():
            if is_wrong:
                raise BanksomError(message)

    @property
    def is_two_step(self) -> bool:
        return self.method == "twostep"

    @property
    def largest_k(self) -> int:
        return self.max_k or (15 if self.is_two_step else 10)

    @property
    def training_rows(self) -> int | None:
        """The most that the method is fitted on."""
        if self.sample or self.is_two_step:
            return self.sample
        return QUADRATIC_SAMPLE if METHODS[self.method].quadratic else LINEAR_SAMPLE

    def _faults(self) -> list[tuple[bool, str]]:
        method, rows = METHODS[self.method], self.sample or 0
        free = ", ".join(name for name, other in METHODS.items() if other.any_distance)
        usual = [None, "euclidean"] if self.is_two_step else [None, "euclidean", "mahalanobis"]
        return [
            (self.k is not None and not 1 <= self.k <= MAX_K, f"--k is auto, or 1 to {MAX_K}."),
            (not 2 <= self.largest_k <= MAX_K, f"--max-k is from 2 to {MAX_K}."),
            (
                0 < rows < (self.k or self.largest_k),
                "--sample is smaller than the number of clusters. Raise it.",
            ),
            (
                method.quadratic and rows > MAX_PAIRED_ROWS,
                f"{self.method} on {rows:,} rows needs {8 * rows**2 / 1e9:,.1f} GB. Lower --sample "
                f"to {MAX_PAIRED_ROWS:,}, or use clara, som-ward or twostep.",
            ),
            (
                self.distance not in usual and not method.any_distance,
                f"{self.method} cannot use {self.distance} distance. These methods can: {free}.",
            ),
            (
                bool(self.weights) and (self.is_two_step or self.distance == "mahalanobis"),
                "--weights have no effect with twostep or Mahalanobis distance. Leave them out.",
            ),
            (
                not all(0 < weight < float("inf") for weight in self.weights.values()),
                "--weights must be above 0. To leave a column out, name the others in --columns.",
            ),
            (
                bool(self.criterion or self.noise) and not self.is_two_step,
                "--criterion and --noise belong to --method twostep.",
            ),
            (not 0 <= self.noise < 1, "--noise is a share below 1, such as 0.25."),
        ]
