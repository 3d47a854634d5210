import shutil
import signal

from banksom.workspace import Workspace
from tests.operations.support import (
    JUNE,
    assert_same_labels,
    copy_workspace,
    eventually,
    forked,
    manifest,
    processes_in,
    published,
    states,
    without_server,
)


def kill_points(history):
    """Half way through the stages that write the cache, and after the last write of the others."""
    stages = manifest(history, JUNE)["timings"]
    partials = "partials of bucket 0"
    assert len(stages) >= 10 and partials in stages
    # A stage whose work is cached does not run again, so those must be killed in order.
    yield "ingest", "os.rename", "cache/ledger/files"
    yield partials, "os.rename", "clients-0.parquet"
    yield from ((stage, "open", "notes/timings") for stage in stages if stage != partials)
    yield "publish", "shutil.rmtree", "notes"
    yield "publish", "os.rename", "results/2025-06"


def test_a_backfill_killed_in_each_stage_resumes_to_the_undisturbed_labels(
    history, small_bank, tmp_path, api
):
    workspace = copy_workspace(history, tmp_path / "workspace", without=[JUNE])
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
    state, reason = states(workspace, small_bank.config)[JUNE]
    assert (state, "interrupted" in reason) == ("failed", True)

    code, output = forked(tmp_path, *backfill)

    assert code == 0, output
    assert_same_labels(workspace, history, JUNE)
    assert {month: published(workspace)[month] for month in before} == before
    assert not any(workspace.scratch.iterdir())
    assert set(states(workspace, small_bank.config).values()) == {("up to date",)}
    ends = [run["state_type"] for run in api.flow_runs(workspace) if "06" in run["name"]]
    assert (set(ends[:-2]), ends[-2:]) == ({"CRASHED"}, ["COMPLETED"] * 2)


def test_a_full_disk_while_publishing_leaves_the_months_earlier_run(history, small_bank, tmp_path):
    # Copied as by a tool that follows links, so that the results are folders.
    workspace = Workspace(shutil.copytree(history.root, tmp_path / "workspace"))
    before = published(workspace)
    run = ["run", "--force", "--config", small_bank.config, "--workspace", workspace.root]

    code, output = forked(tmp_path, *run, what="full disk", task="publish")

    assert code == 1
    assert output.splitlines()[-2] == "2025-06 publishing"
    assert output.splitlines()[-1].startswith(f"Error: Cannot write in {workspace.root}")
    assert published(workspace) == before
    assert not any(workspace.scratch.iterdir())

    assert forked(tmp_path, *run)[0] == 0
    assert manifest(workspace, JUNE)["run_id"] != manifest(history, JUNE)["run_id"]
    assert_same_labels(workspace, history, JUNE)


def test_no_signal_leaves_a_server_behind_or_blocks_the_next_run(small_bank, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    run = ["run", "--config", small_bank.config, "--workspace", workspace.root]
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
        code, output = forked(tmp_path, *run, env=without_server(), what=number, task="ledger gate")
        assert code == (-number if number == signal.SIGKILL else 130), output
        if number == signal.SIGKILL:
            eventually(lambda: not processes_in(tmp_path), seconds=30)
        assert not processes_in(tmp_path)
        assert workspace.holder() is None
        assert published(workspace) == {}
