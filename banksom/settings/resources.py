"""What a run may use of the machine. None of it changes a result."""

import os

from pydantic import Field

from banksom.settings.base import Section


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Resources(Section):
    threads: int = Field(default_factory=usable_cores, ge=1)
    memory_gb: float = Field(default=4, ge=1)
