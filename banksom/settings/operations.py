"""When the job runs, whom it tells and what it keeps. None of it changes a result."""

from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from banksom.settings.base import Section

Event = Literal["failure", "drift", "published"]


class Schedule(Section):
    cron: str = "0 6 2 * *"
    timezone: ZoneInfo | None = None
    retries: int = Field(default=48, ge=0)
    retry_minutes: float = Field(default=60, gt=0)
    name: str | None = Field(default=None, pattern=r"^[a-z0-9][a-z0-9-]*$")


class Notifications(Section):
    block: str | None = Field(default=None, pattern=r"^[a-z0-9-]+/[a-z0-9-]+$")
    on: tuple[Event, ...] = ("failure", "drift")


class Retention(Section):
    superseded_runs: int | None = Field(default=None, ge=0)
