"""Where rows are read and written: files, object storage and the tables of a database."""

import glob
import re
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import unquote

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from banksom.paths import on_disk, printable
from banksom.settings.base import ConfigPath, Section, config_folder

FILE_DATABASES = ("sqlite", "duckdb")
# As a Path, s3://bucket has lost one of its slashes.
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+]+):/+(.*)", re.DOTALL)
_PASSWORD = re.compile(r"^[^/]*//[^/:]*:.*@|(password|passwd|pwd|secret|token)\w*\s*=", re.I)
_NAME_PART = re.compile(r'"((?:[^"]|"")+)"|([^".]+)')


def locate(entry: Path | str, folder: Path) -> Path | str:
    """A whole path, or the URL of objects in S3."""
    if not (url := _URL.fullmatch(str(entry))):
        return on_disk(folder / Path(entry).expanduser())
    if url[1].lower() not in ("s3", "s3a"):
        raise ValueError(
            f"{url[1]}:// is neither a path nor s3://. A database goes in source.database"
        )
    if re.search("[:@]", url[2].partition("/")[0]):
        raise ValueError("write s3://bucket/path, and leave the keys and server to the environment")
    return f"s3://{url[2].rstrip('/')}"


def _location(value: Any, info: ValidationInfo) -> Path | str:
    if not isinstance(value, Path | str):
        raise ValueError("write a path, or s3://bucket/path")
    return locate(value, config_folder(info))


Location = Annotated[
    Path | str,
    PlainValidator(_location, json_schema_input_type=str),
    PlainSerializer(printable, when_used="json"),
]
"""A path that is relative to the settings file, or else an S3 URL as text."""


class Address(BaseModel):
    """A database's URL, or the name of what holds it. So it never holds a password."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    text: str
    folder: Path
    """What a file database's path is relative to."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str) or not re.fullmatch(
            r"env:\w+|secret:[a-z0-9-]+|[A-Za-z][\w+]+://.*", value
        ):
            raise ValueError(
                'write "env:NAME", "secret:block-name" or a URL such as "postgresql://host/name"'
            )
        if not value.startswith(FILE_DATABASES) and _PASSWORD.search(unquote(value)):
            raise ValueError(
                "the settings are copied into every manifest, so they may hold no password. Put "
                'the URL in an environment variable and write "env:NAME", or in a Prefect Secret '
                'block and write "secret:block-name"'
            )
        return {"text": value, "folder": config_folder(info)}

    @model_serializer
    def __str__(self) -> str:
        return self.text


def name_parts(table: str) -> list[str]:
    """`core."a.b"` is the table a.b of the schema core."""
    found = list(_NAME_PART.finditer(table))
    if ".".join(part[0] for part in found) != table or not 1 <= len(found) <= 3:
        raise ValueError(f"{table!r} is not a name such as transactions or core.transactions")
    return [part[2] or part[1].replace('""', '"') for part in found]


class InDatabase(Section):
    database: Address | None = None
    table: str | None = None

    @field_validator("table")
    @classmethod
    def _is_name(cls, table: str | None) -> str | None:
        if table is not None:
            name_parts(table)
        return table


class Rows(InDatabase):
    """A table or a query."""

    query: str | None = Field(default=None, pattern=r"\w")

    @property
    def is_in_database(self) -> bool:
        return bool(self.table or self.query)


class SideTable(Rows):
    """The clients or the accounts' holders. A path by itself stands for `file`."""

    file: Location | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, Path | str) else value

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if sum(place is not None for place in (self.file, self.table, self.query)) != 1:
            raise ValueError("name one of file, table and query")
        if self.file and self.database:
            raise ValueError("database goes with a table or a query, and not with a file")
        return self


class ClientTable(SideTable):
    @model_serializer(mode="wrap")
    def _as_written(self, serialize: SerializerFunctionWrapHandler) -> Any:
        values = serialize(self)
        return values.get("file") or values


class Output(InDatabase):
    """Where each published month's labels go. None of it changes a result."""

    csv: ConfigPath | None = None

    def written_files(self) -> list[Path]:
        """So that a folder of extracts may hold them."""
        if self.csv is None:
            return []
        pattern = glob.escape(str(self.csv)).replace("{month}", "[0-9][0-9][0-9][0-9]-[01][0-9]")
        return [*map(Path, glob.glob(pattern))]  # noqa: PTH207

    @field_validator("csv", mode="before")
    @classmethod
    def _is_file_name(cls, csv: Any) -> Any:
        if csv is not None and _URL.fullmatch(str(csv)):
            raise ValueError("write the path of a file, and not a URL")
        if re.search("[{}]", str(csv).replace("{month}", "")):
            raise ValueError("only {month} is filled in")
        return csv

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.database is None) != (self.table is None):
            raise ValueError("name both database and table, or neither")
        return self
