"""What a run may use of the machine. None of it changes a result."""

from typing import Self

from pydantic import Field

from banksom.settings.base import Section

MEMORY_GB_A_WORKER = 1.5


def usable_cores() -> int:
    """Within a container's quota. joblib loads NumPy, which `--help` can do without."""
    from joblib import cpu_count

    return int(cpu_count())


class Resources(Section):
    threads: int = Field(default_factory=usable_cores, ge=1)
    memory_gb: float = Field(default=4, ge=1)
    dask_scheduler: str | None = None

    def workers(self, jobs: int) -> int:
        """How many of `jobs` can run side by side."""
        return max(1, min(jobs, self.threads, int(self.memory_gb / MEMORY_GB_A_WORKER)))

    def share(self, jobs: int) -> Self:
        """What each of those workers may use."""
        workers = self.workers(jobs)
        share = {"threads": self.threads // workers, "memory_gb": self.memory_gb / workers}
        return self.model_copy(update=share)

    def one_thread(self) -> Self:
        """What a task may use on a Dask worker, which runs one on each of its threads."""
        if not self.dask_scheduler:  # it is a worker's share already
            return self
        share = {"threads": 1, "memory_gb": self.memory_gb / 2, "dask_scheduler": None}
        return self.model_copy(update=share)
