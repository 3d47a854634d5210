from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from banksom.gates import judge
from banksom.modelling.fitting import clean_sample, train_model
from banksom.modelling.measures import measure_labels, measure_matrix, measure_model
from banksom.modelling.samples import Fit
from tests.modelling.mixed_bank import MixedBank
from tests.modelling.support import segment, write_features

FIT = Fit(12, 1, 5)


@pytest.fixture
def run(make_run):
    run = make_run(
        features={"horizons": [12]}, sampling={"fractions": [1]}, model={"recipe": "thesis"}
    )
    write_features(run, MixedBank(200).features, ineligible=["gone"])
    segment(run, evidence=False)
    return run


def broken(suite, table):
    return {verdict.expectation for verdict in judge(suite, table) if not verdict.success}


def test_the_matrix_gate(run):
    training = clean_sample(run, FIT)
    assert not broken("matrix", measure_matrix(run, FIT, training))

    names = [c.feature for c in training.preparation.columns if c.transform == "none"]
    features = training.features.iloc[10:].copy()
    features[names[0]] = 2.0
    features[names[1]] = features[names[2]]
    features.loc[50, names[3]] = np.nan
    damaged = replace(training, features=features, count_outliers=5)
    assert len(broken("matrix", measure_matrix(run, FIT, damaged))) == 6


def test_the_model_gate(run):
    training = clean_sample(run, FIT)
    model = train_model(run, FIT, training)
    assert not broken("model", measure_model(FIT, training, model))

    som = replace(model.map, codebook=model.map.codebook * np.nan, hits=model.map.hits * 2)
    damaged = replace(model, map=som, cut=replace(model.cut, clusters=model.cut.clusters + 1))
    assert len(broken("model", measure_model(FIT, training, damaged))) == 4


def test_the_labels_gate(run):
    assert not broken("labels", measure_labels(run, 5))

    labels = pd.read_parquet(run.folder / "labels.parquet")
    labels.loc[0, "segment"] = 6
    labels.loc[labels["client_id"] == "gone", "segment"] = 1
    pd.concat([labels.drop(1), labels.iloc[[2]]]).to_parquet(run.folder / "labels.parquet")
    assert len(broken("labels", measure_labels(run, 5))) == 7
