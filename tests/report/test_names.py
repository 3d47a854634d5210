import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from banksom.catalogue import STANDARD
from banksom.profiles.features import profile_features
from banksom.profiles.groups import SegmentedFeatures
from banksom.profiles.names import name_segments
from banksom.settings import Settings
from tests.modelling.mixed_bank import MixedBank
from tests.report.support import QUICK, by_id, page_of, text
from tests.stages import segment, write_features

ONE_HORIZON = {"horizons": [12]}
THREE_KINDS = pd.DataFrame(
    {
        "CW_Perc": [0.8, 0.1, 0.3],
        "App_Perc": [0.0, 0.6, 0.0],
        "DO_Perc": [0.2, 0.3, 0.7],
        "Num_Dt_Tran": [20, 200, 200],
        "Avg_Dep_Bal": [900, 9000, 50],
    }
)
NAMES = {
    1: "Cash-first, low activity",
    2: "App-first, high balances",
    3: "Debit-order payers, low balances",
}


@pytest.fixture
def name(make_run):
    def name(features, segments, inherited=None, **report):
        run = make_run(features=ONE_HORIZON, report=report)
        table = features.set_axis([f"c{i}" for i in range(len(features))])
        _, tables = write_features(run, lambda _: table)
        labels = run.work / "labels.parquet"
        pd.DataFrame({"client_id": table.index, "segment": segments})[::-1].to_parquet(labels)
        segmented = SegmentedFeatures.of(tables, 12, labels)
        numbers = range(1, max([*segmented.groups.sizes, *(inherited or {})]) + 1)
        rows = profile_features(run.settings, segmented)
        return name_segments(run.settings, rows, STANDARD, numbers, inherited or {}).shown

    return name


def three_kinds(sizes=(20, 20, 20)):
    return THREE_KINDS.loc[np.repeat([0, 1, 2], sizes)], np.repeat([1, 2, 3], sizes)


def test_names_say_what_each_segment_does(name):
    assert name(*three_kinds()) == NAMES


def test_cash_is_first_only_where_no_channel_takes_more(name):
    features, segments = three_kinds()
    features.loc[0, ["CW_Perc", "DO_Perc"]] = [0.45, 0.55]
    assert name(features, segments, NAMES)[1] == "More cash, low activity"


def test_a_large_channel_comes_before_a_rare_one(name):
    segments = np.repeat([1, 2, 3], [20, 40, 40])
    shares = {"App_Perc": [0.34, 0.2, 0.02], "INET_Perc": [0.06, 0, 0], "CW_Perc": [0.6, 0.8, 0.98]}
    assert name(pd.DataFrame(shares).loc[segments - 1], segments)[1].startswith("App users, ")


@pytest.mark.parametrize(
    ("inherited", "is_kept"),
    [
        ("High activity, low balances", True),
        ("Lowest balances", True),
        ("Cash-first, low activity", False),
        ("Debit-order payers, high balances", False),
        ("Debit-order payers, low balances (3)", False),
        ("Highest balances", False),
        ("Near the bank's average", False),
    ],
)
def test_an_inherited_name_stays_if_it_is_true(name, inherited, is_kept):
    assert name(*three_kinds(), {3: inherited}) == NAMES | ({3: inherited} if is_kept else {})


def test_of_inherited_twins_one_stays(name):
    segments = np.repeat([1, 2, 3], [20, 20, 60])
    levels = pd.DataFrame({"Val_Dt_Tran": [100, 300, 9000], "Num_Dt_Tran": [12, 24, 300]})
    twins = {1: "Low spending, low activity", 2: "Low activity, low spending"}
    names = name(levels.loc[segments - 1], segments, twins)
    assert names[1] == twins[1]
    assert names[2].startswith("Second-lowest ")


def test_settings_replace_a_name_by_number_or_by_name(name):
    names = name(*three_kinds(), names={"2": "Digital", NAMES[1]: NAMES[3]})
    assert names == {1: NAMES[3], 2: "Digital", 3: "Low balances, debit-order payers"}


def test_a_users_name_outlasts_the_measured_one_that_it_replaces(name):
    inherited = {1: "App-first, low inflows", 2: "Branch users"}
    names = name(*three_kinds(), inherited, names={inherited[1]: "Gold", "2": "Silver"})
    assert names == {1: "Gold", 2: "Silver", 3: NAMES[3]}


def test_one_name_for_two_segments_is_refused():
    with pytest.raises(ValidationError, match="given twice"):
        Settings.model_validate({"report": {"names": {"1": "Gold", "2": "gold"}}})


def test_a_handful_of_clients_is_not_described_until_it_grows(name):
    assert name(*three_kinds((20, 2, 20)))[2] == "Small group 2"
    assert name(*three_kinds(), {2: "Small group 2"}) == NAMES


def test_one_rich_client_does_not_name_a_segment(name):
    inflows = np.tile(np.geomspace(1e3, 1e5, 200), 2)
    inflows[199] = 1e11
    names = name(pd.DataFrame({"Val_Ct_Tran": inflows}), np.repeat([1, 2], 200))
    assert names == {1: "Near the bank's average", 2: "Segment 2"}


@pytest.mark.parametrize("k", [2, 10, 30])
@pytest.mark.parametrize("columns", [slice(None), ["Val_Dt_Tran", "Num_Dt_Tran"]])
def test_names_are_distinct_whatever_the_row_order(name, k, columns):
    features = MixedBank(600).features(12).loc[:, columns]
    segments = 1 + pd.qcut(features["Val_Dt_Tran"], k, labels=False).to_numpy()
    shuffled = np.random.default_rng(0).permutation(600)
    names = name(features, segments)
    assert len({frozenset(each.lower().split(", ")) for each in names.values()}) == k
    assert not any(each.startswith("Segment") for each in names.values())
    assert name(features.iloc[shuffled], segments[shuffled]) == names


def test_a_refit_that_makes_a_name_untrue_says_so(tmp_path):
    kinds, segments = three_kinds((100, 80, 60))
    noise = np.random.default_rng(0).uniform(0.9, 1, kinds.shape)
    table = (kinds * noise).set_axis([f"c{i}" for i in range(len(kinds))])
    given = QUICK | {"model": {"k": 3, "recipe": "kmeans"}, "sampling": {"fractions": [1]}}
    first = segment(tmp_path, table, "2025-11", **given)
    assert set(first.manifest.names.shown.values()) == set(NAMES.values())
    assert first.manifest.renamed == []

    moved = table.rename(columns={"App_Perc": "INET_Perc"}).assign(App_Perc=0.0)
    later = segment(tmp_path, moved, refit=True, has_report=True, **given)
    number, after = (
        int(later.segments[table.index[segments == 2][0]]),
        "Internet banking, high balances",
    )
    assert later.manifest.names.shown == first.manifest.names.shown | {number: after}
    (change,) = later.manifest.renamed
    assert (change.segment, change.before, change.after) == (number, NAMES[2], after)
    news = f"Segment {number}, formerly “{NAMES[2]}”, is now called “{after}”"
    page = page_of(later.folder)
    assert news in later.summary
    assert news in text(by_id(page, "overview"))
    assert f"formerly “{NAMES[2]}”" in text(by_id(page, f"segment-{number}"))
