"""The two deployments that `banksom serve` serves. prefect.yaml has them for a work pool."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from prefect import Flow, State, get_client
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.states import Scheduled
from prefect.types.entrypoint import EntrypointType

from banksom.errors import BanksomError
from banksom.flows.monthly import run_backfill, run_monthly
from banksom.operations.due import bank_timezone
from banksom.settings import Settings
from banksom.workspace import Workspace

SHUTDOWN_MESSAGE = "Runner is shutting down."  # Prefect's, on the runs that it then cancels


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
        # The workspace's lock orders the runs. Under a limit, those that wait for an extract
        # would keep a backfill from starting.
        runner = Runner(name="banksom", pause_on_shutdown=False, limit=None)
        for deployment in served:
            await register(runner, deployment)
        on_ready()
        await runner.start()

    asyncio.run(start())


async def register(runner: Runner, deployment: RunnerDeployment) -> None:
    """Keep what an operator has switched off, and take up the runs that fell due before now."""
    async with get_client() as client:
        switched_off = set()
        with suppress(ObjectNotFound):
            known = await client.read_deployment_by_name(deployment.full_name)
            deployment.paused = known.paused
            switched_off = {each.slug for each in known.schedules if not each.active}
        schedules = deployment.schedules or []
        for schedule in schedules:
            schedule.active = schedule.slug not in switched_off
        deployment_id = await runner.aadd_deployment(deployment)
        if not schedules:
            return

        until_now = {"expected_start_time": {"before_": datetime.now(UTC)}}
        runs = await client.read_flow_runs(
            deployment_filter=DeploymentFilter.model_validate({"id": {"any_": [deployment_id]}}),
            flow_run_filter=FlowRunFilter.model_validate(until_now),
            sort=FlowRunSort.EXPECTED_START_TIME_DESC,
        )
        for run in runs:
            if run.state_type == StateType.SCHEDULED:  # the workspace may have moved since
                await client.update_flow_run(run.id, parameters=deployment.parameters)
        # Else a restart during the latest run, or during its wait, would delay it by a month.
        latest = [run for run in runs if run.expected_start_time == runs[0].expected_start_time]
        cut_short = [_was_cut_short(await client.read_flow_run_states(run.id)) for run in latest]
        if latest and all(cut_short) and not (deployment.paused or switched_off):
            same_time: State[Any] = Scheduled(scheduled_time=latest[0].expected_start_time)
            await client.create_flow_run_from_deployment(deployment_id, state=same_time)


def _was_cut_short(history: list[State[Any]]) -> bool:
    """By a crash or by our own stop, and not by a person."""
    last = max(history, key=lambda state: state.timestamp)
    if any(state.is_cancelling() for state in history):
        return False
    if last.is_cancelled():
        return last.message == SHUTDOWN_MESSAGE
    return last.type not in (StateType.SCHEDULED, StateType.COMPLETED, StateType.FAILED)


def _schedule(settings: Settings) -> Schedule:
    try:
        return Cron(settings.schedule.cron, timezone=bank_timezone(settings), slug="monthly")
    except ValueError:
        raise BanksomError(
            f"schedule.cron, {settings.schedule.cron!r}, is not a cron expression. "
            'For 06:00 on the 2nd of each month, write "0 6 2 * *".'
        ) from None
