"""What the segments are called, and what the profiles may show."""

from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from banksom.settings.base import Section

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120)]


class Report(Section):
    names: dict[str, Name] = Field(default_factory=dict)
    """A segment's number or measured name, and what to call it instead."""
    min_clients: int = Field(default=10, ge=5)
    """No figure describes fewer clients than this."""
    currency: str = Field(default="", max_length=8)
    outcomes: tuple[Name, ...] = ()
    """Columns of the client table, to show for the segments of earlier months."""
    protected: tuple[Name, ...] = ()
    """Columns of the client table that no model may use, and that no segment should reveal."""

    @field_validator("names")
    @classmethod
    def _tell_segments_apart(cls, names: dict[str, str]) -> dict[str, str]:
        folded = [name.casefold() for name in names.values()]
        for name in names.values():
            if folded.count(name.casefold()) > 1:
                raise ValueError(f"{name!r} is given twice. Give each segment its own name")
        return names
