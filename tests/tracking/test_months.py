"""Month to month: the standing model, drift, matching, migration and splits."""

import numpy as np
import pandas as pd
import pytest

from banksom.errors import BanksomError
from banksom.months import Month
from tests.modelling.mixed_bank import MixedBank
from tests.stages import segment

FIRST = Month.parse("2025-12")
BANK = MixedBank(1000, months=24, separation=1.5)


@pytest.fixture
def month(tmp_path):
    """Run and publish the month that comes `n` after the first."""

    def run_month(n, table=None, force=False, ineligible=(), fractions=(1,), **model):
        table = BANK.features(12, 12 + n) if table is None else table
        sections = {"features": {"horizons": [12]}, "sampling": {"fractions": fractions}}
        root, month = tmp_path / "workspace", str(FIRST + n)
        return segment(root, table, month, force, ineligible, model=model, **sections)

    return run_month


def blobs(*sizes):
    """Groups of clients that each use one channel. Client `b3` is the fourth of the second."""
    channels = ["CW", "POS", "App", "DO"]
    rng = np.random.default_rng(0)
    groups = [
        pd.DataFrame(
            rng.lognormal(2 + 5 * np.eye(4)[i], 0.2, (size, 4)),
            index=[f"{'abcd'[i]}{n}" for n in range(size)],
            columns=[f"Val_{channel}" for channel in channels],
        )
        for i, size in enumerate(sizes)
    ]
    return pd.concat(groups).sample(frac=1, random_state=sum(sizes))


def numbers(result):
    """The one segment of each blob."""
    by_blob = result.segments.dropna().groupby(lambda client: client[0])
    assert (by_blob.nunique() == 1).all()
    return by_blob.first().to_dict()


@pytest.mark.parametrize("clients", [40, 1000])
def test_an_unchanged_bank_keeps_its_model_for_a_year(month, clients):
    bank = MixedBank(clients, months=24, separation=1.5)
    first = month(0, bank.features(12, 12), fractions=(1, 0.6))
    # A year on, no month of the window is one that the model has seen.
    for n, least_kept in {1: 0.9, 2: 0.9, 12: 0.8}.items():
        later = month(n, bank.features(12, 12 + n), fractions=(1, 0.6))
        assert later.model.id == first.model.id
        assert not later.manifest.drift.drifted
        assert later.kept() >= least_kept


@pytest.mark.parametrize("how", [{"force": True}, {"seed": 1}])
def test_a_refit_keeps_the_numbers(month, how):
    first, second = month(0), month(1, **how)
    assert second.model.refitted
    assert second.model.id != first.model.id
    assert second.kept() >= 0.85
    assert second.manifest.matching.new == []


def test_blobs_keep_their_numbers_when_their_sizes_swap(month):
    first = month(0, blobs(100, 70, 40), k=3)
    second = month(1, blobs(60, 70, 100), k=3, force=True)
    assert numbers(first) == numbers(second) == {"a": 1, "b": 2, "c": 3}


def test_a_new_and_a_gone_segment_are_said_to_be(month):
    month(0, blobs(100, 70, 40), k=3)
    second = month(1, blobs(100, 0, 40, 200), k=3, force=True)
    assert numbers(second) == {"a": 1, "c": 3, "d": 2}
    assert "Segment 2 of 2025-12 is gone. Segment 2 is new" in second.summary


def test_numbers_stay_within_a_smaller_k(month):
    month(0, blobs(100, 70, 40), k=3)
    second = month(1, blobs(100, 0, 40), k=2)
    assert numbers(second) == {"a": 1, "c": 2}
    assert second.model.reason == "K changed from 3 to 2."
    assert "Segment 3 of 2025-12 is now number 2." in second.summary
    assert second.manifest.migration.kept_share == 1


def test_migration_worked_by_hand(month):
    first = month(0, blobs(100, 70, 40), k=3)
    assert first.migration.empty
    assert first.labels["previous_segment"].isna().all()
    table = blobs(100, 70, 43).drop(["a0", "a1"]).rename(index={"b0": "c0", "c0": "b0"})
    second = month(1, table, k=3, ineligible=["a0"])
    assert second.migration.fillna(0).to_numpy().tolist() == [
        [1, 1, "stayed", 98],
        [1, 0, "left", 2],
        [2, 2, "stayed", 69],
        [2, 3, "moved", 1],
        [3, 2, "moved", 1],
        [3, 3, "stayed", 39],
        [0, 3, "entered", 3],
    ]
    assert second.labels.loc[["a0", "b0", "c42"], "previous_segment"].fillna(0).tolist() == [
        1,
        2,
        0,
    ]


def shifted():
    """Half of the clients take up another persona's habits."""
    table = BANK.features(12, 13)
    models = table[BANK.personas == 4].sample(500, replace=True, random_state=0)
    table.iloc[:500] = models.to_numpy()
    return table


def test_a_shift_brings_a_refit_in_its_second_month_with_its_reason(month):
    first, second, third = month(0), month(1, shifted()), month(2, shifted())
    assert (second.model.id, second.manifest.drift.drifted) == (first.model.id, True)
    assert "second month in a row" in second.summary
    assert third.model.refitted
    assert "drifted: features with" in third.summary
    assert "segment sizes" in third.summary
    # The drift that replaced the old model does not count against the new one.
    back = month(3)
    assert (back.model.id, back.manifest.drift.drifted) == (third.model.id, True)
    # Nor does a rebuild of the month before undo a refit that has been published.
    assert not month(1).manifest.drift.drifted
    assert month(2, shifted()).model == third.model


def test_odd_months_that_are_not_in_a_row_replace_no_model(month):
    results = [month(0), month(1, shifted()), month(2), month(3, shifted())]
    assert [each.manifest.drift.drifted for each in results[1:]] == [True, False, True]
    assert len({each.model.id for each in results}) == 1


@pytest.mark.parametrize("k", [3, "auto"])
def test_a_fit_that_the_data_does_not_support_replaces_no_model_unasked(month, k):
    first = month(0, blobs(100, 70, 40), k=k, k_range=[2, 5])
    one_cloud = blobs(300)
    month(1, one_cloud, k=k, k_range=[2, 5])
    third = month(2, one_cloud, k=k, k_range=[2, 5])
    assert third.manifest.drift.drifted and not third.manifest.support.supported
    assert third.model.id == first.model.id
    assert "does not support" in third.model.reason
    assert month(3, one_cloud, force=True, k=k, k_range=[2, 5]).model.refitted


def test_never_keeps_the_model_and_still_reports_the_drift(month):
    first, second = month(0), month(1, shifted(), refit="never")
    assert second.model.id == first.model.id
    assert "despite drift" in second.summary


def test_always_refits(month):
    month(0)
    assert month(1, refit="always").model.month == "2026-01"


def test_a_changed_recipe_or_lost_features_force_a_refit(month):
    month(0, recipe="thesis")
    assert "model.recipe" in month(1, refit="never").model.reason
    lost = month(2, BANK.features(12, 14).drop(columns="Avg_Dep_Bal"), refit="never")
    assert lost.model.refitted
    assert "absent: Avg_Dep_Bal" in lost.model.reason


def test_a_rerun_ignores_its_own_model_and_keeps_its_numbers(month):
    month(0, blobs(100, 70, 40), k=3)
    again = month(0, blobs(60, 70, 100), k=3)
    assert again.model.refitted
    assert numbers(again) == {"a": 1, "b": 2, "c": 3}
    assert again.labels["previous_segment"].isna().all()


def test_a_rerun_gives_the_same_result(month):
    for n in (0, 1):
        once, twice = month(n), month(n)
        assert once.model == twice.model
        pd.testing.assert_frame_equal(once.labels, twice.labels)


def test_an_earlier_month_borrows_numbers_and_nothing_else(month):
    month(3, blobs(100, 70, 40), k=3)
    earlier = month(0, blobs(60, 70, 100), k=3)
    assert numbers(earlier) == {"a": 1, "b": 2, "c": 3}
    assert earlier.model.month == "2025-12"
    assert earlier.manifest.drift is earlier.manifest.migration is None
    assert earlier.labels["previous_segment"].isna().all()


def test_a_damaged_standing_model_stops_the_run_unless_it_refits(month, tmp_path):
    month(0)
    (tmp_path / "workspace/results/2025-12/model.npz").unlink()
    with pytest.raises(BanksomError, match="--refit"):
        month(1)
    assert month(1, force=True).kept() >= 0.85


def test_a_split_leaves_the_others_and_lasts_until_it_is_removed(month):
    table = blobs(300, 200, 30, 20)
    table.loc[table.index.str.startswith("d"), "Val_App"] = np.exp(7)
    settings = {"table": table, "k": 3, "fractions": (1, 0.6)}
    whole = month(0, **settings)
    assert numbers(whole) == {"a": 1, "b": 2, "c": 3, "d": 3}

    split = month(1, split={"3": 2}, **settings)
    assert numbers(split) == {"a": 1, "b": 2, "c": 3, "d": 4}
    assert not split.model.refitted
    assert [s.part_of for s in split.manifest.segments] == [None, None, 3, 3]
    assert all(s.jaccard > 0.9 for s in split.manifest.segments)
    assert month(2, split={"3": 2}, **settings).model.id == split.model.id
    assert numbers(month(3, split={"3": 2}, force=True, **settings)) == numbers(split)

    without_the_segment = table[table.index.str.contains("[ab]")]
    emptied = month(4, without_the_segment, k=3, fractions=(1, 0.6), split={"3": 2}, refit="never")
    assert [s.clients for s in emptied.manifest.segments] == [300, 200, 0, 0]

    both = month(4, split={"1": 2, "3": 2}, **settings)
    assert set(both.segments.filter(like="a")) == {1, 5}
    assert set(both.segments.filter(like="d")) == {4}
    assert numbers(month(5, **settings)) == numbers(whole)


@pytest.mark.parametrize(("split", "fault"), [({4: 2}, "1 to 3"), ({3: 10}, "too few")])
def test_a_split_that_cannot_be_made(month, split, fault):
    with pytest.raises(BanksomError, match=fault):
        month(0, blobs(10, 9, 8), k=3, split=split)


def test_a_chosen_k_lasts_until_the_clients_drift(month):
    auto = {"k": "auto", "k_range": [2, 5]}
    first = month(0, blobs(80, 70, 60, 50), **auto)
    assert first.model.k == 4
    assert month(1, blobs(75, 70, 60, 55), **auto).model.id == first.model.id
    without_a_blob = blobs(80, 70, 0, 110).assign(Val_App=7.0)
    assert month(2, without_a_blob, **auto).model.id == first.model.id
    assert "K changed from 4 to" in month(3, without_a_blob, **auto).summary


def test_a_merge_leaves_the_others_and_lasts_until_it_is_removed(month):
    settings = {"table": blobs(100, 80, 60, 40), "k": 4, "fractions": (1, 0.6)}
    apart = month(0, **settings)
    assert numbers(apart) == {"a": 1, "b": 2, "c": 3, "d": 4}

    merged = month(1, merge=[[3, 1]], **settings)
    assert numbers(merged) == {"a": 1, "b": 2, "c": 1, "d": 4}
    assert not merged.model.refitted
    assert "Segment 3 of 2025-12 is merged into segment 1." in merged.summary
    assert [(s.segment, s.merged, s.jaccard) for s in merged.manifest.segments] == [
        (1, [3], 1),
        (2, [], 1),
        (4, [], 1),
    ]
    before, after = apart.manifest.names.shown, merged.manifest.names.shown
    assert (list(after), after[2], after[4]) == ([1, 2, 4], before[2], before[4])
    assert (merged.labels["confidence"] >= apart.labels["confidence"]).all()
    assert merged.manifest.migration.moved == 60

    # The sizes swap, so a refit's own order of the segments would merge other clients.
    refitted = month(2, blobs(40, 60, 100, 80), k=4, force=True, merge=[[1, 3]])
    assert numbers(refitted) == numbers(merged)
    assert refitted.manifest.names == merged.manifest.names
    assert numbers(month(3, blobs(40, 60, 100, 80), k=4)) == numbers(apart)


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        ({"merge": [[1, 4]]}, "1 to 3"),
        ({"merge": [[1, 2, 3]]}, "would leave one segment"),
        ({"merge": [1, 2]}, r"such as \[\[1, 4]]"),
        ({"merge": [[1, 2], [2, 3]]}, "segment 2 can be in one merge"),
        ({"merge": [[1, 2]], "split": {1: 2}}, "segment 1 can be in one merge or one split"),
    ],
)
def test_a_merge_that_cannot_be_made(month, model, fault):
    with pytest.raises((BanksomError, ValueError), match=fault):
        month(0, blobs(10, 9, 8), k=3, **model)
