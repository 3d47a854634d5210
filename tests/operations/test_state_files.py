"""Files that banksom keeps for itself, as a full disk or a bad copy leaves them."""

import pytest
from filelock import FileLock
from prefect import flow

from banksom.deployments.server import connected, temporary_server
from banksom.errors import BanksomError
from banksom.operations.failures import READING, attempt, failures
from banksom.operations.origin import Origin, last_origin
from banksom.operations.status import find_status
from banksom.tasks.records import alive
from banksom.workspace import Workspace

DAMAGE = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[:-2],
    "zeros": lambda data: bytes(len(data)),
    "not text": lambda data: b"\xff" + data,
    "another shape": lambda data: b'{"a" : [1]}',
    "null": lambda data: b"null",
}


@pytest.fixture(params=DAMAGE)
def damage(request):
    return lambda path: path.write_bytes(DAMAGE[request.param](path.read_bytes()))


@pytest.fixture
def empty(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.create()
    return workspace


def test_a_damaged_origin_is_forgotten(empty, damage):
    Origin("/srv/banksom.toml").save(empty)
    assert last_origin(empty) == Origin("/srv/banksom.toml")
    damage(empty.state / "origin.json")
    assert last_origin(empty) is None


def test_status_does_not_vouch_for_months_that_it_cannot_compare(workspace):
    (workspace.state / "origin.json").unlink()
    status = find_status(workspace, last_origin(workspace))
    assert status.has_trouble_reading and "--config" in status.notes[0]


def test_a_damaged_failure_still_counts_until_the_month_succeeds(empty, damage):
    for subject in ("2025-06", READING):
        with pytest.raises(BanksomError), attempt(empty, subject):
            raise BanksomError("The gate failed.")
        damage(empty.state / f"failures/{subject}.json")
    (empty.state / "failures/2025-06 (copy).json").write_text("{}")

    status = find_status(empty, None)
    assert [(str(each.month), each.state) for each in status.months] == [("2025-06", "failed")]
    assert status.has_trouble_reading
    with attempt(empty, "2025-06"):
        pass
    assert failures(empty).keys() == {READING}


def test_a_damaged_holder_still_holds(empty, damage):
    with FileLock(empty.state / "lock"):
        empty.write_state("holder", "process 7")
        damage(empty.state / "holder")
        assert empty.holder().isprintable()
    assert empty.holder() is None


def test_a_garbled_mark_of_a_run_is_cleared(prefect_server, empty):
    (empty.state / "running").mkdir()
    (empty.state / "running/0236a028-d1.run").write_bytes(b"\xff")

    @flow
    def next_run():
        with alive(empty):
            pass

    next_run()
    assert not any((empty.state / "running").iterdir())


def test_a_damaged_password_is_replaced(empty, damage):
    (empty.prefect / "password").write_text("banksom:as it was\n")
    damage(empty.prefect / "password")
    (empty.prefect / "port").write_bytes(b"\xff")
    with temporary_server(empty.prefect) as server:
        assert server.password.startswith("banksom:") and len(server.password) == 40
        assert server.password_file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["port", "password"])
def test_damage_under_a_running_service_asks_for_its_restart(empty, damage, name, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    (empty.prefect / "port").write_text("4200\n")
    (empty.prefect / "password").write_text("banksom:secret\n")
    damage(empty.prefect / name)
    with (
        FileLock(empty.prefect / "port.lock"),
        pytest.raises(BanksomError, match="Restart `banksom serve`"),
        connected(empty.prefect),
    ):
        pass
