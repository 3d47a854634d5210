import os
import stat
import threading

import pytest

from banksom.errors import BanksomError
from banksom.workspace import folders as workspace_module
from banksom.workspace.folders import FOLDERS, Workspace, WorkspaceBusyError
from tests.commands import banksom
from tests.operations.support import contents, without_server


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_folder_that_the_user_made_becomes_private(tmp_path):
    tmp_path.chmod(0o755)
    Workspace(tmp_path).create()
    assert mode(tmp_path) == 0o700


def test_a_folder_with_other_content_keeps_it_and_our_part_is_private(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "thesis.txt").write_text("mine")
    with Workspace(tmp_path).locked():
        (tmp_path / "rejects.csv").write_text("client data")
    assert (mode(tmp_path), (tmp_path / "thesis.txt").read_text()) == (0o755, "mine")
    assert {mode(tmp_path / name) for name in FOLDERS} == {0o700}
    assert mode(tmp_path / "rejects.csv") == 0o600


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("scratch/draft.txt", "mine", "scratch in it would be overwritten"),
        ("results/2025-06/deck.txt", "mine", "results in it would be overwritten"),
        ("rejects.csv", "mine", "rejects.csv in it would be overwritten"),
        ("workspace.json", '{"projects": {}}', "not banksom's"),
        ("workspace.json", '{"format": 2}', "newer banksom"),
    ],
)
def test_a_folder_that_is_not_ours_to_write_is_refused_untouched(tmp_path, name, text, message):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text(text)
    tmp_path.chmod(0o755)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(BanksomError, match=message), Workspace(tmp_path).locked():
        pass
    assert sorted(tmp_path.rglob("*")) == before
    assert (contents(tmp_path), mode(tmp_path)) == ({name: text.encode()}, 0o755)


def test_only_the_first_taking_of_the_lock_clears_leftovers(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.create()
    (workspace.scratch / "killed/work").mkdir(parents=True)
    (workspace.scratch / "killed.link").symlink_to(workspace.runs)
    with workspace.locked():
        assert not any(workspace.scratch.iterdir())
        (workspace.scratch / "ours").touch()
        with workspace.locked():
            assert (workspace.scratch / "ours").exists()
    assert workspace.runs.is_dir()


def test_a_second_run_is_told_who_holds_the_lock_or_waits(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(workspace_module, "PATIENCE_SECONDS", 0)
    workspace, events, refused = Workspace(tmp_path), [], threading.Event()

    def second_run():
        with pytest.raises(WorkspaceBusyError) as refusal, workspace.locked(wait=False):
            pass
        events.append(str(refusal.value))
        refused.set()
        with workspace.locked():
            events.append("second has it")

    second = threading.Thread(target=second_run)
    with workspace.locked():
        second.start()
        refused.wait(60)
        second.join(0.3)
        events.append("first is done")
    second.join()
    assert f"in use by process {os.getpid()}" in events[0]
    assert events[1:] == ["first is done", "second has it"]
    assert workspace.holder() is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--as-of", "June"], "is not a month"),
        (["run", "nowhere.csv"], "matches no file"),
        (["run", "rows.csv", "--workspace", "rows.csv/inside"], "as the workspace"),
        (["backfill", "--from", "2025-06", "--to", "2025-04"], "is after the last"),
        (["serve"], "source.files"),
        (["status"], "is not a banksom workspace"),
    ],
)
def test_cheap_mistakes_are_caught_before_anything_is_made(tmp_path, arguments, message):
    (tmp_path / "rows.csv").write_text("client_id,timestamp,amount\n")
    done = banksom(*arguments, cwd=tmp_path, env=without_server(), code=1)
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


def test_the_demo_keeps_out_of_a_real_workspace(workspace):
    done = banksom("demo", "--workspace", workspace.root, code=1)
    assert "holds published results" in done.stderr
    assert not (workspace.root / "demo-bank").exists()


def test_a_name_that_is_not_utf8_is_refused_before_anything_is_made(tmp_path):
    with pytest.raises(BanksomError, match=r"M\\xe4rz is not UTF-8"):
        Workspace(tmp_path / os.fsdecode(b"M\xe4rz")).create()
    assert not any(tmp_path.iterdir())
