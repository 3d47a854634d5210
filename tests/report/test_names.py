import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from banksom.profiles.groups import SegmentedFeatures
from banksom.profiles.names import name_segments
from banksom.settings import Settings
from tests.modelling.mixed_bank import MixedBank
from tests.stages import write_features

ONE_HORIZON = {"horizons": [12]}
THREE_KINDS = pd.DataFrame(
    {
        "CW_Perc": [0.8, 0.1, 0.3],
        "App_Perc": [0.0, 0.6, 0.0],
        "DO_Perc": [0.2, 0.3, 0.7],
        "Num_App_Months": [0, 1, 0],
        "Num_DO": [10, 10, 90],
        "Num_Dt_Tran": [20, 200, 200],
        "Avg_Dep_Bal": [900, 9000, 50],
    }
)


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
        names = name_segments(run.settings, segmented, numbers, inherited or {})
        return names.shown, names

    return name


def three_kinds(sizes=(20, 20, 20)):
    return THREE_KINDS.loc[np.repeat([0, 1, 2], sizes)], np.repeat([1, 2, 3], sizes)


def test_names_say_what_each_segment_does(name):
    assert name(*three_kinds())[0] == {
        1: "Cash-first, low activity",
        2: "App-first, high balances",
        3: "Debit-order payers, low balances",
    }


def test_cash_is_first_only_where_no_channel_takes_more(name):
    features, segments = three_kinds()
    features.loc[0, ["CW_Perc", "DO_Perc"]] = [0.45, 0.55]
    assert name(features, segments)[0][1] == "More cash, low activity"


def test_an_inherited_name_stays_and_is_not_given_again(name):
    names, _ = name(*three_kinds(), {3: "Cash-first, low activity"})
    assert names[3] == "Cash-first, low activity"
    assert names[1].startswith("Cash-first, ")
    assert names[1] != names[3]


def test_settings_replace_a_name_by_number_or_by_name(name):
    wishes = {"2": "Digital", "Cash-first, low activity": "Debit-order payers, low balances"}
    names, noted = name(*three_kinds(), names=wishes)
    assert names == {
        1: "Debit-order payers, low balances",
        2: "Digital",
        3: "Debit-order payers, low balances (3)",
    }
    assert noted.measured[2] == "App-first, high balances"


def test_one_name_for_two_segments_is_refused():
    with pytest.raises(ValidationError, match="given twice"):
        Settings.model_validate({"report": {"names": {"1": "Gold", "2": "gold"}}})


def test_a_handful_of_clients_is_not_described_until_it_grows(name):
    assert name(*three_kinds((20, 2, 20)))[0][2] == "Small group 2"
    assert name(*three_kinds(), {2: "Small group 2"})[0][2] == "App-first, high balances"


def test_one_rich_client_does_not_name_a_segment(name):
    inflows = np.tile(np.geomspace(1e3, 1e5, 200), 2)
    inflows[0] = 1e11
    names, _ = name(pd.DataFrame({"Val_Ct_Tran": inflows}), np.repeat([1, 2], 200))
    assert names == {1: "Near the bank's average", 2: "Near the bank's average (2)"}


@pytest.mark.parametrize("k", [2, 10, 30])
@pytest.mark.parametrize("columns", [slice(None), ["Val_Dt_Tran", "Num_Dt_Tran"]])
def test_names_are_distinct_whatever_the_row_order(name, k, columns):
    features = MixedBank(600).features(12).loc[:, columns]
    segments = 1 + pd.qcut(features["Val_Dt_Tran"], k, labels=False).to_numpy()
    shuffled = np.random.default_rng(0).permutation(600)
    names, _ = name(features, segments)
    assert len(set(names.values())) == k
    assert name(features.iloc[shuffled], segments[shuffled])[0] == names
