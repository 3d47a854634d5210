"""How long an adoption lasts, and what it overrides."""

import pandas as pd
import pytest

from banksom.errors import BanksomError
from banksom.operations.adoption import adopt_model
from banksom.settings import Settings
from banksom.workspace import Workspace
from tests.stages import ONE_FIT, segment
from tests.tracking.test_months import FIRST, blobs, numbers

TABLE = blobs(100, 80, 60, 40)
TWO_HORIZONS = ONE_FIT | {"features": {"horizons": [3, 12]}}


@pytest.fixture
def month(tmp_path):
    def run_month(n, refit_now=False, sections=ONE_FIT, **model):
        return segment(tmp_path, TABLE, str(FIRST + n), refit_now, model=model, **sections)

    return run_month


@pytest.fixture
def adopt(tmp_path):
    def adopt(name, sections=ONE_FIT, **model):
        settings = Settings.model_validate({"model": model, **sections})
        return adopt_model(settings, Workspace(tmp_path), name, "someone")

    return adopt


def test_an_adoption_lasts_until_the_settings_name_something_new(month, adopt):
    first = month(0, k=4, merge=[[1, 3]])
    month(1, k=2)
    adopt(first.model.id[8:14], k=2)

    back = month(2, k=2)
    assert (back.model.id, back.manifest.names) == (first.model.id, first.manifest.names)
    assert numbers(back) == numbers(first)
    assert back.by_fit["12M_SAMP1"].max() == 4  # the evidence is about the model in use
    assert "adopted by someone" in back.summary
    # The settings come round to the model, and so its merge ends when they name another.
    agreed = month(3, k=4, merge=[[2, 4]])
    assert (agreed.model.month, agreed.model.overrides) == ("2025-12", {})
    assert numbers(agreed) == {"a": 1, "b": 2, "c": 3, "d": 2}
    assert month(4, k=2).model.reason == "K changed from 4 to 2."


def test_an_adopted_model_keeps_its_recipe_and_horizon_until_a_refit(month, adopt):
    limits = {"Val_Ct_Tran_L3M": {"max": 1e9}}
    first = month(0, False, TWO_HORIZONS, k=4, horizon=3, recipe="thesis", outlier_limits=limits)
    adopt(first.model.id, TWO_HORIZONS, k="auto")

    for n in (1, 2):
        kept = month(n, False, TWO_HORIZONS, k="auto")
        assert (kept.model.id, kept.model.fit) == (first.model.id, "3M_SAMP1")
    assert pd.read_csv(kept.folder / "profiles.csv")["feature"].str.endswith("_L3M").all()
    refitted = month(3, True, TWO_HORIZONS, k="auto").model
    assert (refitted.k, refitted.horizon, refitted.recipe, refitted.overrides) == (
        2,
        12,
        "stable",
        {},
    )


def test_settings_that_change_before_the_next_month_outrank_an_adoption(month, adopt):
    first, second = month(0, k=4), month(1, k=2)
    adopt(first.model.id, k=3)
    third = month(2, k=2)
    assert third.model.id == second.model.id
    assert f"The adoption of {first.model.id} has lapsed" in third.summary


def test_what_cannot_be_adopted_is_refused_and_not_recorded(month, adopt, tmp_path):
    first = month(0, k=3).model.id
    with pytest.raises(BanksomError, match="has no model"):
        adopt("../" + first)
    with pytest.raises(BanksomError, match=r"features\.money_scale changed"):
        adopt(first, {"features": {"money_scale": 100}})
    with pytest.raises(BanksomError, match=r"features\.horizons changed"):
        adopt(first, {"features": {"horizons": [6]}})
    (tmp_path / "results/2025-12/model.npz").write_bytes(b"")
    with pytest.raises(BanksomError, match="missing or damaged"):
        adopt(first)
    assert not Workspace(tmp_path).models.exists()
