import pytest

from banksom.errors import BanksomError
from banksom.months import Month
from banksom.settings import load_settings
from banksom.settings.resources import Resources


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "banksom.toml").write_text(text)
        return load_settings(tmp_path / "banksom.toml")

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[eligibility]\nmin_debit = 1",
            "eligibility: unknown key 'min_debit'. Did you mean 'min_debits'",
        ),
        ("[modle]\nk = 3", "Did you mean 'model'"),
        ("[eligibility]\nmonths = 3\nmin_months = 4", "min_months cannot be more than months"),
        ("[features]\nhorizons = []", "features.horizons"),
        ("[features\n", "not valid TOML"),
    ],
)
def test_bad_settings_are_named(load, text, message):
    with pytest.raises(BanksomError, match=message):
        load(text)


def test_paths_are_relative_to_the_settings_file(load, tmp_path):
    assert load("[source]\nfiles = ['in/a.csv']").source.files == (tmp_path / "in/a.csv",)


def test_money_scale_moves_the_default_inflow_but_not_the_users(load):
    scaled = "[features]\nmoney_scale = 0.05\n"
    assert load(scaled).eligibility.min_inflow == 100
    assert load(scaled + "[eligibility]\nmin_inflow = 2000").eligibility.min_inflow == 2000


def test_a_window_crosses_the_year():
    assert [str(m) for m in Month.parse("2024-02").window(3)] == ["2023-12", "2024-01", "2024-02"]
    assert Month.parse("2024-02").days == 29
    with pytest.raises(BanksomError, match="YYYY-MM"):
        Month.parse("2024-13")


def test_the_default_threads_keep_to_a_quota(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib treats it as it does a cgroup's
    assert Resources().threads == 1
