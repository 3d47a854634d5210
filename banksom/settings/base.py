"""What every section of the settings shares."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PlainSerializer,
    ValidationInfo,
    model_validator,
)

from banksom.paths import on_disk, printable


def config_folder(info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder


def _from_config_folder(path: Path, info: ValidationInfo) -> Path:
    return on_disk(config_folder(info) / path.expanduser())


ConfigPath = Annotated[
    Path, AfterValidator(_from_config_folder), PlainSerializer(printable, when_used="json")
]
"""A path that is relative to the settings file."""


def did_you_mean(name: str, known: list[str]) -> str:
    by_lower_case = {each.lower(): each for each in known}
    for close in get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.7):
        return f"Did you mean {by_lower_case[close]!r}?"
    return f"There are: {', '.join(known) or 'none'}."


class Section(BaseModel):
    # A value that is refused may be a URL with its password.
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values if isinstance(values, dict) else ():
            if key not in known:
                raise ValueError(f"unknown key {key!r}. {did_you_mean(key, known)}")
        return values
