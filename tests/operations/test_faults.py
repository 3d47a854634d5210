import shutil
import signal

import pytest

from banksom.io.database import connect
from banksom.operations.failures import safe_errors
from banksom.workspace import Workspace
from tests.operations.support import (
    JUNE,
    assert_same_labels,
    edit_manifest,
    eventually,
    forked,
    manifest,
    processes_in,
    published,
    states,
    without_server,
)


def kill_points(history):
    """Half way through the stages that write the cache, and in each phase of the others."""
    partials, later = "partials of bucket 0", ("features", "fit 3M_SAMP1", "choose model", "report")
    assert {partials, *later} <= set(manifest(history, JUNE)["timings"])
    # A stage whose work is cached does not run again, so those must be killed in order.
    yield "ingest", "os.rename", "cache/ledger/files"
    yield "ledger gate", "os.rename", "cache/deliveries"
    yield partials, "os.rename", "cache/partials"
    yield from ((stage, None, "") for stage in later)
    yield "publish", "open", "manifest.json"
    yield "publish", "os.rename", "results/2025-06"


def test_kills_in_each_phase_and_a_full_disk_lose_nothing(
    workspace, history, small_bank, tmp_path, api
):
    """One chain: each run starts on what the faults before it have left."""
    other_rows = {"2025-06": ["other rows", "other files"]}
    edit_manifest(workspace, JUNE, lambda m: m["fingerprints"]["months"].update(other_rows))
    shutil.rmtree(workspace.cache)
    before = published(workspace)
    backfill = ["backfill", "--from", "2025-04", "--to", "2025-06"]
    backfill += ["--config", small_bank.config, "--workspace", workspace.root]

    for task, event, path in kill_points(history):
        code, output = forked(
            tmp_path, *backfill, what=signal.SIGKILL, task=task, event=event, path=path
        )
        assert code == -signal.SIGKILL, (task, output)
        assert published(workspace) == before, task
    state, reason, _ = states(workspace, small_bank.config)[JUNE]
    assert (state, "interrupted" in reason) == ("failed", True)

    code, output = forked(tmp_path, *backfill, what="full disk", task="publish")
    assert (code, output.splitlines()[-4]) == (1, "2025-06 publishing")
    assert output.splitlines()[-2] == "Not built: 2025-06."
    assert output.splitlines()[-1].startswith(f"Error: Cannot write in {workspace.root}")
    assert published(workspace) == before
    assert not any(workspace.scratch.iterdir())

    code, output = forked(tmp_path, *backfill)
    assert code == 0, output
    assert manifest(workspace, JUNE)["run_id"] != manifest(history, JUNE)["run_id"]
    assert_same_labels(workspace, history, JUNE)
    assert published(workspace) | {JUNE: None} == before | {JUNE: None}
    assert set(states(workspace, small_bank.config).values()) == {("up to date",)}
    ends = [run["state_type"] for run in api.flow_runs(workspace) if run["name"] == "2025-06"]
    assert (set(ends[:-2]), ends[-2:]) == ({"CRASHED"}, ["FAILED", "COMPLETED"])


@pytest.mark.parametrize(
    ("command", "what", "task"),
    [
        (["run", "--as-of", "2025-05"], "cancel", "publish"),
        (["backfill", "--from", "2025-05", "--to", "2025-06"], "cancel", "partials of bucket 0"),
        (["backfill", "--from", "2025-05", "--to", "2025-06"], "cancel the backfill", "ingest"),
    ],
)
def test_a_cancelled_command_publishes_nothing_and_ends_cancelled(
    command, what, task, workspace, small_bank, tmp_path, api
):
    before = published(workspace)
    options = ["--force", "--config", small_bank.config, "--workspace", workspace.root]

    code, output = forked(tmp_path, *command, *options, what=what, task=task)

    assert (code, "The run was cancelled" in output) == (1, True), output
    assert published(workspace) == before
    runs = api.flow_runs(workspace)
    assert [run["state_type"] for run in runs] == ["CANCELLED"] * (1 + ("backfill" in command))
    assert api.whole_log(runs[0])[-1] == "Finished in state Cancelled"


def test_a_signal_during_a_query_is_not_reported_as_an_error(make_run):
    run = make_run(resources={"threads": 1})
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with (
            pytest.raises(KeyboardInterrupt),
            safe_errors(run.workspace),
            connect(run.settings.resources) as db,
        ):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            db.connection.execute("select sum(hash(range)) from range(1000000000)")
    finally:
        signal.signal(signal.SIGALRM, before)


def test_no_signal_leaves_a_server_behind_or_blocks_the_next_run(small_bank, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    run = ["run", "--config", small_bank.config, "--workspace", workspace.root]
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
        code, output = forked(tmp_path, *run, env=without_server(), what=number, task="ingest")
        assert code == (-number if number == signal.SIGKILL else 130), output
        if number == signal.SIGKILL:
            eventually(lambda: not processes_in(tmp_path), seconds=30)
        assert not processes_in(tmp_path)
        assert workspace.holder() is None
        assert published(workspace) == {}
