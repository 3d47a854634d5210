"""The two deployments that `banksom serve` serves. prefect.yaml has them for a work pool."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from prefect import Flow
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from banksom.errors import BanksomError
from banksom.flows.monthly import run_backfill, run_monthly
from banksom.operations.due import bank_timezone
from banksom.settings import Settings
from banksom.workspace import Workspace

# One may be waiting for an extract while a backfill runs. The workspace's lock orders the rest,
# not a concurrency limit of Prefect's, whose slot a killed run keeps.
RUNS_AT_ONCE = 2


def deployments(settings: Settings, config: Path, workspace: Workspace) -> list[RunnerDeployment]:
    def deploy(flow: Flow[..., None], name: str, **options: Any) -> RunnerDeployment:
        return RunnerDeployment.from_flow(
            flow,
            name="-".join(filter(None, [settings.schedule.name, name])),
            description=(flow.description or "").partition("\n")[0],
            parameters={"config": str(config), "workspace": str(workspace.root)},
            entrypoint_type=EntrypointType.MODULE_PATH,
            **options,
        )

    return [
        deploy(run_monthly, "monthly", schedule=_schedule(settings)),
        deploy(run_backfill, "backfill"),
    ]


def serve(served: list[RunnerDeployment], on_ready: Callable[[], None]) -> None:
    """Until Ctrl-C or SIGTERM."""

    async def start() -> None:
        # Pausing would delete the scheduled runs, and with them a month that falls due meanwhile.
        runner = Runner(name="banksom", pause_on_shutdown=False, limit=RUNS_AT_ONCE)
        for deployment in served:
            await runner.aadd_deployment(deployment)
        on_ready()
        await runner.start()

    asyncio.run(start())


def _schedule(settings: Settings) -> Schedule:
    try:
        return Cron(settings.schedule.cron, timezone=bank_timezone(settings), slug="monthly")
    except ValueError:
        raise BanksomError(
            f"schedule.cron, {settings.schedule.cron!r}, is not a cron expression. "
            'For 06:00 on the 2nd of each month, write "0 6 2 * *".'
        ) from None
