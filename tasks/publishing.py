"""The last stage."""

from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from banksom.publishing import publish
from banksom.run import Run


@task(task_run_name="{run.month} publish", cache_policy=NO_CACHE, persist_result=False)
def publish_results(run: Run) -> Path:
    return publish(run)
