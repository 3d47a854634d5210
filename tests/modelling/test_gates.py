from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from banksom.catalogue import STANDARD
from banksom.features.clients import Clients
from banksom.gates import judge
from banksom.io.database import connect
from banksom.modelling.fitting import clean, train_model
from banksom.modelling.measures import measure_matrix, measure_model
from banksom.modelling.samples import Fit
from banksom.months import Month
from banksom.settings import Settings
from banksom.tracking.labels import measure_labels
from tests.modelling.mixed_bank import MixedBank

FIT = Fit(12, 1, 5)


SETTINGS = Settings.model_validate({"model": {"recipe": "thesis"}})
MONTH = Month.parse("2025-12")


@pytest.fixture(scope="module")
def training():
    return clean(SETTINGS, STANDARD, FIT, MixedBank(200).features(12).astype("float32"))


def broken(suite, table):
    return {verdict.expectation for verdict in judge(suite, table) if not verdict.success}


@pytest.mark.filterwarnings("ignore:invalid value")
def test_the_matrix_gate(training):
    assert not broken("matrix", measure_matrix(SETTINGS, FIT, 200, training))

    names = [c.feature for c in training.preparation.columns if c.transform == "none"]
    features = training.features.iloc[10:].copy()
    features[names[0]] = 2.0
    features[names[1]] = features[names[2]]
    features.loc[features.index[40], names[3]] = np.nan
    damaged = replace(training, features=features, count_outliers=5)
    assert broken("matrix", measure_matrix(SETTINGS, FIT, 200, damaged)) == {
        "Every value is finite",
        "No column is constant",
        "Every value is on the recipe's scale",
        "No two columns are more correlated than the recipe allows",
        "Clients sampled = clients trained on + outliers",
        "The box-plot fences leave out at most 1% of the sample",
    }


def test_the_model_gate(training):
    model = train_model(SETTINGS, MONTH, FIT, training)
    assert not broken("model", measure_model(FIT, training, model))

    som = replace(model.map, codebook=model.map.codebook * np.nan, hits=model.map.hits * 2)
    damaged = replace(model, map=som, cut=replace(model.cut, clusters=model.cut.clusters + 1))
    assert broken("model", measure_model(FIT, training, damaged)) == {
        "Every prototype and centre is finite",
        "Every segment has clients",
        "Every centre belongs to a segment from 1 to K",
        "Every training client is on one unit of the map",
    }


def test_the_labels_gate(tmp_path):
    statuses = {"a": "eligible", "b": "eligible", "c": "eligible", "gone": "low_inflow"}
    clients = Clients(tmp_path / "clients.parquet", [], [])
    listed = pd.DataFrame(statuses.items(), columns=["client_id", "status"])
    listed.assign(provisional_months=np.nan).to_parquet(clients.statuses)

    def broken_by(*rows, provisional=np.nan):
        columns = ["client_id", "segment", "segment_name", "status", "confidence"]
        labels = pd.DataFrame(rows, columns=columns).assign(provisional_segment=provisional)
        labels.to_parquet(tmp_path / "labels.parquet")
        with connect(SETTINGS.resources) as db:
            return broken("labels", measure_labels(db, clients, tmp_path / "labels.parquet", 5))

    a, b, c = ((client, 1, "One", "segmented", 0.9) for client in "abc")
    assert not broken_by(a, b, c, ("gone", None, None, "low_inflow", None))
    assert broken_by(a, b, c, ("gone", None, None, "low_inflow", None), provisional=1) == {
        "Joiners with three good months, and no others, have a provisional segment"
    }
    unknown, labelled = ("a", 6, "Six", "segmented", 0.9), ("gone", 1, None, "low_inflow", None)
    assert broken_by(unknown, c, c, labelled) == {
        "No client has two rows",
        "The rows are exactly the clients of the longest window",
        "Every eligible client has a segment",
        "No ineligible client has a segment",
        "Every segment is from 1 to K",
        "The status says whether a client has a segment",
        "Every segmented client has a segment name, and a confidence from 0 to 1",
    }
