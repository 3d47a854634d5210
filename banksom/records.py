"""What the stages report. Publishing gathers these records into the manifest."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Level = Literal["good", "mixed", "bad"]


@dataclass(frozen=True)
class Verdict:
    expectation: str
    """What should hold, from the suite's `description`."""
    remedy: str
    success: bool
    checked: int
    failed: int
    places: list[str]
    severity: str = "critical"
    """A broken `warning` or `info` stops nothing."""
    finding: str = ""
    """The months and counts, if an expectation of the bank's own is broken."""

    def __str__(self) -> str:
        if self.finding:
            return f"- {self.expectation}: broken in {self.finding}. {self.remedy}".rstrip()
        more = ["..."] if self.failed > len(self.places) > 0 else []
        where = f" at {'; '.join(self.places + more)}" if self.places else ""
        return (
            f"- {self.expectation}: broken{where} ({self.failed} of {self.checked}). {self.remedy}"
        )


@dataclass(frozen=True)
class Gate:
    success: bool
    expectations: list[Verdict]
    sha256: str | None = None
    """Of the file, for a suite of the bank's own."""

    @property
    def warnings(self) -> list[Verdict]:
        return [verdict for verdict in self.expectations if not verdict.success]


@dataclass(frozen=True, kw_only=True)
class StageResult:
    """The base of what a stage returns: paths and figures, never frames."""

    gates: dict[str, Gate] = field(default_factory=dict)
    timings: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class InputFile:
    file: str
    sha256: str
    rows: int


@dataclass(frozen=True)
class SideInput:
    """The client table, or the table of the accounts' holders."""

    setting: str
    file: str
    sha256: str


@dataclass(frozen=True)
class RowCounts:
    read: int
    used: int
    excluded: dict[str, int]
    unmatched: int


@dataclass(frozen=True)
class FunnelStep:
    step: str
    clients: int
    joiners: int = 0
    """Of the clients that this step leaves out, those who are too new to pass."""
    leavers: int = 0
    """And those with no payment in the as-of month."""


@dataclass(frozen=True)
class Provisional:
    """The joiners who get a provisional segment from so many months."""

    months: int
    clients: int
    agreement: float | None
    """The share of established clients to whom their last `months` give their own segment."""


@dataclass(frozen=True)
class FitSummary:
    id: str
    clients: int
    outliers: int
    features: list[str]
    dropped_features: dict[str, str]
    map: dict[str, int]


@dataclass(frozen=True)
class Stability:
    """Mean adjusted Rand indices. None where no two fits can be compared."""

    between_samples: float | None
    between_horizons: float | None
    between_halves: float | None = None
    """Of fits that share no client. The samples of a small bank overlap, which flatters them."""


@dataclass(frozen=True)
class Support:
    """The verdict on the segments."""

    supported: bool
    """Whether the clients fall into groups at all."""
    sentence: str
    separation: float | None
    least_separation: float
    level: Level | None = None


@dataclass(frozen=True)
class RecipeChoice:
    chosen: Literal["mixture", "kmeans"]
    reason: str


class KChoice(BaseModel):
    """The other fields are the evidence of `banksom.validity.choose_k`."""

    model_config = ConfigDict(extra="allow")

    k: int
    """The one that the evidence favours."""
    chosen: int
    automatic: bool
    reason: str


@dataclass(frozen=True)
class DriftMeasure:
    measure: str
    words: str
    value: int | float
    limit: int | float | None
    exceeded: bool


@dataclass(frozen=True)
class DriftReport:
    model: str
    drifted: bool
    measures: list[DriftMeasure]
    feature_limit: float
    features: dict[str, float]
    """Each feature's PSI, the highest first."""


@dataclass(frozen=True)
class ModelSummary:
    id: str
    fit: str
    month: str
    recipe: str
    horizon: int
    k: int
    outliers: int
    refitted: bool
    reason: str
    adopted: bool = False
    """Whether an adoption took effect in this month."""
    overrides: dict[str, Any] = field(default_factory=dict)
    """The settings that an adoption has set aside, with the values that they name."""


@dataclass(frozen=True)
class Adoption:
    model: str
    k: int
    by: str
    at: str
    from_month: str
    """The model labels the first month that is published from this one on."""
    replaces: str | None
    note: str
    overrides: dict[str, Any]


@dataclass(frozen=True)
class Proposal:
    """The candidate that drift made, for someone to adopt or to leave."""

    id: str
    k: int
    moved: int
    page: str


@dataclass(frozen=True)
class Proxy:
    """How well the segments reveal a protected column."""

    column: str
    clients: int
    """The segmented ones that have a value."""
    cramers_v: float | None
    """None if the column cannot be judged."""
    segments: list[int]
    """Those that are a proxy for it."""
    sentences: list[str]


@dataclass(frozen=True)
class SegmentSummary:
    segment: int
    clients: int
    share: float
    confidence: float | None
    jaccard: float | None
    weak: bool
    part_of: int | None
    continues: int | None
    merged: list[int] = field(default_factory=list, kw_only=True)
    """The other segments of the model that it holds."""


@dataclass(frozen=True)
class Matching:
    """The segments against those of `month`, whose numbers and names they carry on."""

    month: str
    new: list[int]
    gone: list[int]
    renumbered: list[dict[str, int]]


@dataclass(frozen=True)
class Migration:
    previous_month: str
    stayed: int
    moved: int
    entered: int
    left: int
    kept_share: float | None


@dataclass(frozen=True)
class Names:
    measured: dict[int, str]
    shown: dict[int, str]
    """The measured ones, but for those that report.names replaces."""


@dataclass(frozen=True)
class Renaming:
    """A segment that goes on under another name."""

    segment: int
    before: str | None
    """None if it would show what has been excluded since."""
    after: str
    reason: str

    def __str__(self) -> str:
        was = f", formerly “{self.before}”," if self.before else ""
        return f"Segment {self.segment}{was} is now called “{self.after}”: {self.reason}."


ReportFigures = dict[str, Any]
"""What the report works out for itself: `sample`, `agreement` and `silhouette`."""
