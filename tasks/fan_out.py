"""Running one task for many buckets or fits."""

from collections.abc import Sequence
from typing import Any

from prefect import Task
from prefect.task_runners import ThreadPoolTaskRunner

from banksom.run import Run


def fan_out(
    task: Task[..., None], run: Run, jobs: Sequence[dict[str, Any]], local_workers: int = 1
) -> None:
    """Run `task` with each job's arguments, and raise the first failure."""
    with ThreadPoolTaskRunner[Any](max_workers=local_workers) as runner:
        futures = [runner.submit(task, {"run": run, **job}) for job in jobs]
        for future in futures:
            future.result()  # waiting alone would leave the flow Completed after a failure
