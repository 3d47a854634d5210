"""manifest.json: what a run was made from, what it found, and the files that it published."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, Field

from banksom import records
from banksom.catalogue import Feature

MANIFEST_FILE = "manifest.json"

T = TypeVar("T")
Omissible = Annotated[T | None, Field(exclude_if=lambda value: value is None)]


class DataFingerprint(NamedTuple):
    """Two fingerprints of some data, of which one must hold for it to count as unchanged.

    The content's outlasts a new export of the same rows. The files' outlasts an upgrade that
    reads or hashes them differently.
    """

    content: str
    files: str

    def matches(self, other: "DataFingerprint") -> bool:
        return self.content == other.content or self.files == other.files


class Extent(NamedTuple):
    """How much of a month the files hold."""

    rows: int
    first_day: int


@dataclass(frozen=True)
class Handover:
    """What a month took from the published one before it."""

    month: str
    run_id: str | None
    outcome: str


@dataclass(frozen=True)
class Fingerprints:
    months: dict[str, DataFingerprint]
    """Of every month up to the run's, the archived ones too."""
    client_table: DataFingerprint | None
    previous: Handover | None
    refit: bool
    extents: dict[str, Extent] = field(default_factory=dict)


@dataclass(frozen=True)
class StoredFile:
    bytes: int
    sha256: str


class Manifest(BaseModel):
    """A field that a release adds needs a default, so that older runs still open."""

    format: int
    run_id: str
    month: str
    started_at: str
    settings: dict[str, Any]
    versions: dict[str, str]
    fingerprints: Fingerprints
    inputs: list[records.InputFile]
    side_inputs: list[records.SideInput] = []
    rows: records.RowCounts
    accounts_without_holder: Omissible[int] = None
    funnel: list[records.FunnelStep]
    provisional: list[records.Provisional] = []
    absent_features: dict[str, list[str]]
    found_features: list[Feature] = []
    """Those that the data brings: of its categories and its client columns."""
    clients_without_quality_banking: Omissible[int] = None
    samples: dict[str, int]
    recipe_choice: records.RecipeChoice | None = None
    k_choice: records.KChoice | None
    fits: dict[str, records.FitSummary]
    stability: records.Stability
    support: records.Support
    drift: records.DriftReport | None
    model: records.ModelSummary
    adoptions: list[records.Adoption] = []
    candidate: Omissible[records.Proposal] = None
    segments: list[records.SegmentSummary]
    names: records.Names
    renamed: list[records.Renaming] = []
    matching: records.Matching | None
    migration: records.Migration | None
    client_columns_not_profiled: Omissible[list[str]] = None
    proxies: list[records.Proxy] = []
    colours: dict[int, str] = {}
    report: records.ReportFigures = {}
    gates: dict[str, records.Gate]
    timings: dict[str, float]
    files: dict[str, StoredFile] = {}


def write_manifest(manifest: Manifest, folder: Path) -> None:
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> Manifest | None:
    """None if it is missing or damaged."""
    try:
        return Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
    except (OSError, ValueError):
        return None
