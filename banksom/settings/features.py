"""Who is segmented, and on which windows."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from banksom.settings.base import Section

DEFAULT_MIN_INFLOW = 2000
MonthCount = Annotated[int, Field(ge=1, le=120)]


class Eligibility(Section):
    months: MonthCount = 12
    min_inflow: float = Field(default=DEFAULT_MIN_INFLOW, ge=0, lt=1e14)
    min_debits: int = Field(default=5, ge=0)
    min_months: MonthCount | None = None

    @property
    def months_to_pass(self) -> int:
        return self.min_months or self.months

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.months_to_pass > self.months:
            raise ValueError(f"min_months cannot be more than months ({self.months})")
        return self


class Features(Section):
    horizons: tuple[MonthCount, ...] = Field(default=(3, 6, 12), min_length=1)
    money_scale: float = Field(default=1, ge=0.001, le=1e6)

    @field_validator("horizons")
    @classmethod
    def _in_order(cls, horizons: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(horizons)))
