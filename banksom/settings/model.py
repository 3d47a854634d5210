"""How the samples are drawn and the segments found."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from banksom.catalogue import feature_name
from banksom.cluster.methods import ON_PROTOTYPES
from banksom.settings.base import Section

OUTLIER_FEATURES = ("Val_Ct_Tran", "Val_Dt_Tran", "Num_Ct_Tran", "Num_Dt_Tran")
MOST_SEGMENTS = 30

RecipeName = Literal["stable", "mixture", "kmeans", "thesis"]
MapKind = Literal["batch", "online", "growing"]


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
    sizes: float = Field(default=0.01, gt=0)
    distance: float = Field(default=1.1, gt=1)
    agreement: float = Field(default=0.25, gt=0)


class Model(Section):
    recipe: RecipeName = "stable"
    k: int | Literal["auto"] = 5
    k_range: tuple[int, int] = (2, 10)
    seed: int = Field(default=0, ge=0, lt=2**32)
    horizon: int | None = None
    method: str | None = None
    map: MapKind = "batch"
    refit: Literal["on-drift", "on-approval", "always", "never"] = "on-drift"
    drift: Drift = Drift()
    split: dict[Annotated[int, Field(ge=1)], Annotated[int, Field(ge=2, le=10)]] = Field(
        default_factory=dict
    )
    merge: tuple[tuple[Annotated[int, Field(ge=1)], ...], ...] = ()
    outlier_limits: dict[str, Limits] = Field(default_factory=dict)

    @field_validator("merge", mode="before")
    @classmethod
    def _is_groups(cls, groups: object) -> object:
        is_nested = isinstance(groups, list | tuple) and all(
            isinstance(group, list | tuple) and len(group) > 1 for group in groups
        )
        if not is_nested:
            raise ValueError("give groups of two or more segment numbers, such as [[1, 4]]")
        return groups

    @field_validator("merge")
    @classmethod
    def _in_order(cls, groups: tuple[tuple[int, ...], ...]) -> tuple[tuple[int, ...], ...]:
        return tuple(sorted(tuple(sorted(group)) for group in groups))

    @model_validator(mode="after")
    def _names_a_segment_once(self) -> Self:
        named = [*self.split, *(number for group in self.merge for number in group)]
        if twice := [number for number in named if named.count(number) > 1]:
            raise ValueError(f"segment {twice[0]} can be in one merge or one split, not in more")
        return self

    @field_validator("k", mode="before")
    @classmethod
    def _is_a_count_or_auto(cls, k: object) -> object:
        if k not in ("auto", *range(2, MOST_SEGMENTS + 1)):
            raise ValueError(f'give a whole number from 2 to {MOST_SEGMENTS}, or "auto"')
        return k

    @field_validator("k_range")
    @classmethod
    def _rises(cls, ends: tuple[int, int]) -> tuple[int, int]:
        if not 2 <= ends[0] <= ends[1] <= MOST_SEGMENTS:
            raise ValueError(f"give the fewest and the most segments, from 2 to {MOST_SEGMENTS}")
        return ends

    @field_validator("method")
    @classmethod
    def _suits_a_map(cls, method: str | None) -> str | None:
        if method not in (None, *ON_PROTOTYPES):
            raise ValueError(f"the methods that suit a map are {', '.join(ON_PROTOTYPES)}")
        return method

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
