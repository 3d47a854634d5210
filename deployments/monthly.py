"""The two deployments that `banksom serve` serves. prefect.yaml has them for a work pool."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import Flow, State, get_client
from prefect.client.schemas.filters import (
    DeploymentFilter,
    FlowRunFilter,
)
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.states import Scheduled
from prefect.types.entrypoint import EntrypointType

from banksom.errors import BanksomError
from banksom.flows.monthly import run_backfill, run_monthly
from banksom.operations.due import bank_timezone
from banksom.settings import Settings
from banksom.workspace import Workspace

# One may be waiting for an extract while a backfill runs. The workspace's lock orders the rest,
# not a concurrency limit of Prefect's, whose slot a killed run keeps.
RUNS_AT_ONCE = 2
NOT_CUT_SHORT = (StateType.SCHEDULED, StateType.COMPLETED, StateType.FAILED)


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
            deployment_id = await runner.aadd_deployment(deployment)
            if deployment.schedules:
                await resume_schedule(deployment_id, deployment.parameters)
        on_ready()
        await runner.start()

    asyncio.run(start())


async def resume_schedule(deployment_id: UUID, parameters: dict[str, Any]) -> None:
    """Take up the runs that fell due before this start."""
    until_now = {"expected_start_time": {"before_": datetime.now(UTC)}}
    async with get_client() as client:
        runs = await client.read_flow_runs(
            deployment_filter=DeploymentFilter.model_validate({"id": {"any_": [deployment_id]}}),
            flow_run_filter=FlowRunFilter.model_validate(until_now),
            sort=FlowRunSort.EXPECTED_START_TIME_DESC,
        )
        for run in runs:
            if run.state_type == StateType.SCHEDULED:  # the workspace may have moved since
                await client.update_flow_run(run.id, parameters=parameters)
        # Else a restart during the latest run, or during its wait, would delay it by a month.
        latest = [run for run in runs if run.expected_start_time == runs[0].expected_start_time]
        if latest and not any(run.state_type in NOT_CUT_SHORT for run in latest):
            same_time: State[Any] = Scheduled(scheduled_time=latest[0].expected_start_time)
            await client.create_flow_run_from_deployment(deployment_id, state=same_time)


def _schedule(settings: Settings) -> Schedule:
    try:
        return Cron(settings.schedule.cron, timezone=bank_timezone(settings), slug="monthly")
    except ValueError:
        raise BanksomError(
            f"schedule.cron, {settings.schedule.cron!r}, is not a cron expression. "
            'For 06:00 on the 2nd of each month, write "0 6 2 * *".'
        ) from None
