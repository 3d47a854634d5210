"""How the samples are drawn and the segments found."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from banksom.catalogue import feature_name
from banksom.settings.base import Section

OUTLIER_FEATURES = ("Val_Ct_Tran", "Val_Dt_Tran", "Num_Ct_Tran", "Num_Dt_Tran")
MOST_SEGMENTS = 30

Recipe = Literal["stable", "thesis"]


class Sampling(Section):
    fractions: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(
        default=(0.10, 0.06, 0.03), min_length=1
    )

    @field_validator("fractions")
    @classmethod
    def _largest_first(cls, fractions: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(fractions, reverse=True))


class Limits(Section):
    """In the feature's own unit; a client exactly at a limit is inside it."""

    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _leave_room(self) -> Self:
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError("min must be below max")
        return self


class Drift(Section):
    """The limits past which the standing model is replaced."""

    features: float = Field(default=0.25, gt=0)
    sizes: float = Field(default=0.1, gt=0)
    distance: float = Field(default=1.2, gt=1)
    agreement: float = Field(default=0.25, gt=0)


class Model(Section):
    recipe: Recipe = "stable"
    k: int = Field(default=5, ge=2, le=MOST_SEGMENTS)
    seed: int = Field(default=0, ge=0)
    horizon: int | None = None
    refit: Literal["on-drift", "always", "never"] = "on-drift"
    drift: Drift = Drift()
    split: dict[Annotated[int, Field(ge=1)], Annotated[int, Field(ge=2, le=10)]] = Field(
        default_factory=dict
    )
    outlier_limits: dict[str, Limits] = Field(default_factory=dict)

    @field_validator("outlier_limits")
    @classmethod
    def _name_the_totals(cls, limits: dict[str, Limits]) -> dict[str, Limits]:
        for column in limits:
            if feature_name(column) not in OUTLIER_FEATURES or feature_name(column) == column:
                raise ValueError(
                    f"{column!r} is not one of {', '.join(OUTLIER_FEATURES)} with its horizon, "
                    "such as Val_Ct_Tran_L3M"
                )
        return limits

    def require_horizons(self, horizons: tuple[int, ...]) -> None:
        if self.horizon not in (None, *horizons):
            raise ValueError(f"model.horizon must be one of features.horizons, {list(horizons)}")
        for column in self.outlier_limits:
            if not column.endswith(tuple(f"_L{horizon}M" for horizon in horizons)):
                raise ValueError(f"model.outlier_limits: features.horizons gives no {column}")
