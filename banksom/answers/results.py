"""A published month as DataFrames."""

import os
import re
from functools import cached_property
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.answers.month import features_file, published_up_to
from banksom.errors import BanksomError
from banksom.operations.summary import closing_lines
from banksom.workspace.results import PROFILES_FILE, Published

REPORT_FILE = "report.html"
TEXT_COLUMNS = ("segment_name", "feature", "category", "description")


def open_results(
    workspace: str | os.PathLike[str] = "workspace", as_of: str | None = None
) -> "Results":
    """A month that is published in `workspace`: `as_of` (YYYY-MM), or else the latest."""
    return Results(published_up_to(Path(workspace), as_of and str(as_of))[-1])


class Results:
    """The tables of one month. A notebook displays it as the segments' cards."""

    def __init__(self, published: Published) -> None:
        self.month, self.manifest = str(published.month), published.manifest
        self._labels = published.labels()
        # A mapped file costs no memory until it is read, and outlives the removal of its folder.
        self._files: dict[str, pa.Buffer] = {}
        for name in self.manifest.files:
            if "/" not in name and (published.folder / name).exists():
                with pa.memory_map(str(published.of_published_size(name))) as file:
                    self._files[name] = file.read_buffer()

    @cached_property
    def labels(self) -> pd.DataFrame:
        """A row for each client: labels.parquet."""
        frame: pd.DataFrame = self._labels.to_pandas(types_mapper={pa.int16(): pd.Int16Dtype()}.get)
        return frame

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """A row for each segment and feature, in real units: profiles.csv."""
        texts = dict.fromkeys(TEXT_COLUMNS, "str")
        file = self._open(PROFILES_FILE)
        frame: pd.DataFrame = pd.read_csv(file, dtype=texts, keep_default_na=False, na_values="")
        for column in TEXT_COLUMNS:  # the file guards spreadsheets with an apostrophe
            frame[column] = frame[column].str.replace(r"^'(\s*[-=+@]|[\t\r])", r"\1", regex=True)
        return frame

    @cached_property
    def stability(self) -> pd.DataFrame:
        """A row for each pair of fits, with how well they agree: stability.csv."""
        return pd.read_csv(self._open("stability.csv"))

    @cached_property
    def migration(self) -> pd.DataFrame:
        """The moves since the month before: migration.csv."""
        numbers = dict.fromkeys(["previous_segment", "segment"], "Int16")
        return pd.read_csv(self._open("migration.csv"), dtype=numbers)

    def features(self, horizon: int | None = None) -> pd.DataFrame:
        """The eligible clients' features over so many months. By default, over the model's."""
        horizons = self.manifest.settings["features"]["horizons"]
        if (horizon := self.manifest.model.horizon if horizon is None else horizon) not in horizons:
            raise BanksomError(f"The horizons of {self.month} are {horizons}, and not {horizon!r}.")
        frame: pd.DataFrame = pq.read_table(self._open(features_file(horizon))).to_pandas()
        return frame

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the month's whole report, which is one HTML file."""
        Path(path).write_bytes(self._open(REPORT_FILE).read())

    def _open(self, name: str) -> pa.BufferReader:
        if name not in self._files:
            raise BanksomError(f"The results of {self.month} lack {name}. Restore it.")
        return pa.BufferReader(self._files[name])

    def __repr__(self) -> str:
        return "\n".join(closing_lines(self.manifest))

    def _repr_html_(self) -> str | None:
        """The top of the report and its cards, with a style that reaches nothing around them."""
        if REPORT_FILE not in self._files:
            return None
        page = self._open(REPORT_FILE).read().decode()
        style = page.partition("<style>")[2].partition("</style>")[0]
        nested = re.sub(r"(?<![\w.#-])(:root|body)\b", "&", style)
        return (
            f'<div class="banksom"><style>.banksom {{ {nested} }}</style>'
            f"<main>{_section(page, 'overview')}{_section(page, 'segments')}</main></div>"
        )


def _section(page: str, name: str) -> str:
    found = re.search(rf'<section[^>]* id="{name}".*?</section>', page, re.DOTALL)
    return found[0] if found else ""
