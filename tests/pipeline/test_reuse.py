"""What is kept open between buckets serves one at a time, and is always closed."""

from contextlib import ExitStack

import pytest

from banksom.io.database import connect
from banksom.reuse import reused, reusing
from banksom.settings.resources import Resources


@pytest.fixture
def database(tmp_path):
    """Each that is open has a folder in `tmp_path`."""
    yield lambda threads=1: reused(connect, Resources(threads=threads), tmp_path)
    assert not [*tmp_path.iterdir()]


def test_a_database_is_taken_up_only_when_idle_and_alike(database):
    with database() as outside, reusing():
        with database() as first, database() as beside:
            pass
        with database() as later, database(threads=2) as other:
            assert later.connection.sql("select 1").fetchall() == [(1,)]
    assert later is first
    assert len({*map(id, (outside, first, beside, other))}) == 4


def test_one_whose_work_failed_is_closed_at_once(database, tmp_path):
    with reusing():
        with pytest.raises(ZeroDivisionError), database():
            raise ZeroDivisionError
        assert not [*tmp_path.iterdir()]


def test_work_that_outlasts_the_block_keeps_its_database(database):
    with ExitStack() as work:
        with reusing():
            db = work.enter_context(database())
        assert db.connection.sql("select 1").fetchall() == [(1,)]
