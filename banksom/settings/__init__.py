"""The settings of banksom.toml, one module a topic."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from banksom.catalogue import column_key
from banksom.catalogue.channels import TYPES
from banksom.errors import BanksomError
from banksom.settings.base import Section
from banksom.settings.features import Eligibility, Features
from banksom.settings.gates import Gates
from banksom.settings.model import Model, Sampling
from banksom.settings.operations import Notifications, Retention, Schedule
from banksom.settings.places import Address, Output, locate
from banksom.settings.report import Report
from banksom.settings.resources import Resources
from banksom.settings.source import IGNORE, Source

DEFAULT_CONFIG = Path("banksom.toml")


class Settings(Section):
    source: Source = Source()
    eligibility: Eligibility = Eligibility()
    features: Features = Features()
    gates: Gates = Gates()
    sampling: Sampling = Sampling()
    model: Model = Model()
    report: Report = Report()
    resources: Resources = Field(default_factory=Resources)
    schedule: Schedule = Schedule()
    notifications: Notifications = Notifications()
    retention: Retention = Retention()
    output: Output = Output()

    @model_validator(mode="after")
    def _model_has_its_horizons(self) -> Self:
        self.model.require_horizons(self.features.horizons)
        return self

    @model_validator(mode="after")
    def _rules_give_known_types(self) -> Self:
        own = tuple(code.lower() for code in self.features.own_channels)
        self.__dict__["source"] = self.source.model_copy(update={"own_types": own})
        for rule in self.source.type_rules:
            if rule.type and rule.type not in (*TYPES, *own):
                known = ", ".join([*TYPES, *own, IGNORE])
                raise ValueError(
                    f"source.rules: the type {rule.type!r} is not one of {known}. A channel of "
                    "your own goes under [features.channels]"
                )
        return self

    @model_validator(mode="after")
    def _scale_default_inflow(self) -> Self:
        """A `min_inflow` that the user wrote is in their currency already; the default is not."""
        if "min_inflow" not in self.eligibility.model_fields_set:
            scaled = {"min_inflow": self.eligibility.min_inflow * self.features.money_scale}
            self.__dict__["eligibility"] = self.eligibility.model_copy(update=scaled)
        return self

    @model_validator(mode="after")
    def _keep_forbidden_columns_out(self) -> Self:
        catalogue, protected = self.features.catalogue, map(column_key, self.report.protected)
        inputs = {column_key(name): name for name in self.features.from_clients}
        for key in protected:
            if key in inputs:
                raise ValueError(
                    f"features.from_clients names {inputs[key]!r}, which report.protected keeps "
                    "out of every model. Remove it from features.from_clients"
                )
            if key == "quality_banking" and not catalogue.excluding(key):
                raise ValueError(
                    "quality_banking is a model input, and report.protected names it. Add "
                    '"Quality_Banking" to features.exclude'
                )
        for name in filter(catalogue.excluding, self.report.outcomes):
            raise ValueError(f"report.outcomes names {name!r}, which features.exclude forbids")
        return self

    def with_model(self, **changes: object) -> Self:
        return self.model_copy(update={"model": self.model.model_copy(update=changes)})

    @property
    def databases(self) -> list[Address]:
        return self.source.databases + ([self.output.database] if self.output.database else [])

    @property
    def longest_window(self) -> int:
        return max(self.eligibility.months, *self.features.horizons)


def load_settings(config: Path | None = None, files: Sequence[Path | str] = ()) -> Settings:
    """Read `config`, or banksom.toml if there is one; `files` replace its transactions."""
    if config is None and DEFAULT_CONFIG.exists():
        config = DEFAULT_CONFIG
    settings = settings_with(config, {}) if config else Settings()
    if not files:
        return settings
    replaced = {"files": locate_all(files), "table": None, "query": None}
    return settings.model_copy(update={"source": settings.source.model_copy(update=replaced)})


def locate_all(files: Sequence[Path | str]) -> tuple[Path | str, ...]:
    """Of a command's arguments."""
    try:
        return tuple(locate(file, Path.cwd()) for file in files)
    except ValueError as error:
        raise BanksomError(f"Among the files, {error}.") from None


def settings_with(config: Path | None, sections: Mapping[str, Any]) -> Settings:
    """Those of `config`, with the keys of `sections` in place of its own."""
    try:
        values = tomllib.loads(config.read_text(encoding="utf-8-sig")) if config else {}
        for name, keys in sections.items():
            are_tables = isinstance(keys, Mapping) and isinstance(values.get(name), dict)
            values[name] = {**values[name], **keys} if are_tables else keys
        folder = config.absolute().parent if config else Path.cwd()
        return Settings.model_validate(values, context={"folder": folder})
    except OSError as error:
        raise BanksomError(f"Cannot read the settings {config}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BanksomError(f"{config} is not valid TOML in UTF-8: {error}.") from None
    except ValidationError as error:
        faults = [
            f"  {'.'.join(map(str, fault['loc'])) or 'top level'}: "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        ]
        place = "" if sections else f" in {config}"
        raise BanksomError("\n".join([f"Mend these settings{place}:", *faults])) from None
