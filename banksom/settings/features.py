"""Who is segmented, and on which windows."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from banksom.catalogue import Catalogue, Feature, feature_name
from banksom.catalogue.channels import CHANNEL_OF_TYPE, TYPES, channels_of
from banksom.catalogue.features import Unit, category_of, standard_features
from banksom.settings.base import Section

DEFAULT_MIN_INFLOW = 2000
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,59}$")]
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


class OwnFeature(Section):
    sql: Text
    unit: Unit = "number"
    description: Annotated[Text, StringConstraints(max_length=120)] | None = None


class Features(Section):
    horizons: tuple[MonthCount, ...] = Field(default=(3, 6, 12), min_length=1)
    money_scale: float = Field(default=1, ge=0.001, le=1e6)
    exclude: tuple[Text, ...] = ()
    from_clients: tuple[Text, ...] = ()
    channels: dict[Name, Annotated[Text, StringConstraints(max_length=60)]] = Field(
        default_factory=dict
    )
    monthly: dict[Name, Text] = Field(default_factory=dict)
    own: dict[Name, OwnFeature] = Field(default_factory=dict)

    @property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.channels, self.exclude).adding(
            Feature(name, own.unit, own.description or name.replace("_", " "), is_own=True)
            for name, own in self.own.items()
        )

    @property
    def own_channels(self) -> list[str]:
        return [code for code in self.channels if code.lower() not in TYPES]

    @model_validator(mode="after")
    def _names_are_free(self) -> Self:
        """DuckDB, and many who read the results, ignore letter case."""
        for code in self.channels:
            is_ours = CHANNEL_OF_TYPE.get(code.lower(), "").lower() == code.lower() != "other"
            if code.lower() in (*TYPES, "ignore") and not is_ours:
                raise ValueError(f"channels: {code!r} is a type that is no channel")
        ours = [each.name for each in standard_features(channels_of(self.channels))]
        for names in ([*ours, *self.own], [*self.monthly, "month", "client_id"], [*self.channels]):
            folded = [name.lower() for name in names]
            for name in names:
                if (
                    folded.count(name.lower()) > 1
                    or category_of(name)
                    or feature_name(name) != name
                ):
                    raise ValueError(f"the name {name!r} is taken. Choose another")
        return self

    @field_validator("horizons")
    @classmethod
    def _in_order(cls, horizons: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(horizons)))
