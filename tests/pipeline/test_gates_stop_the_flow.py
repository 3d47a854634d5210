"""Each stage's output is damaged in turn: the real flow must fail at that stage's gate."""

import shutil
from dataclasses import replace
from importlib import import_module

import duckdb
import numpy as np
import pandas as pd
import pytest

from banksom.errors import GateError
from banksom.months import Month
from banksom.settings import load_settings
from banksom.workspace import Workspace
from tests.support import snapshot

MAY = Month.parse("2025-05")


@pytest.fixture(scope="module")
def published(prefect_server, small_bank, tmp_path_factory):
    from banksom.flows.segmentation import segment_clients

    workspace = Workspace(tmp_path_factory.mktemp("published"))
    segment_clients(load_settings(small_bank.config), workspace, MAY)
    return workspace


@pytest.fixture
def workspace(published, tmp_path):
    return Workspace(shutil.copytree(published.root, tmp_path / "workspace", symlinks=True))


@pytest.fixture
def fails_at(workspace, small_bank):
    def run(gate, files=()):
        from banksom.flows.segmentation import segment_clients

        before = snapshot(workspace.results)
        with pytest.raises(GateError, match=f"The {gate} .*gate failed") as failure:
            segment_clients(load_settings(small_bank.config, files), workspace, MAY + 1)
        assert snapshot(workspace.results) == before
        assert workspace.published_months() == [MAY]
        return str(failure.value)

    return run


def rewrite(path, query):
    changed = path.with_suffix(".new")
    duckdb.read_parquet(str(path)).query("original", query).write_parquet(str(changed))
    changed.replace(path)


def damage_partials(monkeypatch, query):
    """As a fault in the SQL would, before the cache takes its checksums."""
    target = "banksom.features.partials.month.summarise_month"
    damage_output(monkeypatch, target, lambda _, arguments: rewrite(arguments[-1].clients, query))


def damage_output(monkeypatch, target, damage):
    """Let the real function run, then spoil what it made before the gate sees it."""
    module, name = target.rsplit(".", 1)
    real = getattr(import_module(module), name)
    monkeypatch.setattr(target, lambda *args, **kwargs: damage(real(*args, **kwargs), args))


def test_ledger_gate(fails_at, small_bank, tmp_path):
    files = sorted((small_bank.config.parent / "transactions").iterdir())
    june = pd.read_parquet(files[-1]).astype({"amount": str})
    june.loc[98, "amount"] = "twelve"
    june.to_csv(tmp_path / "june.csv", index=False)
    message = fails_at("ledger", [*files[:-1], tmp_path / "june.csv"])
    assert "june.csv" in message and "line 100" in message and "amount" in message


def test_partials_gate_lists_every_broken_expectation(fails_at, monkeypatch):
    query = "select * replace (CW_spent + 1 as CW_spent) from original offset 1"
    damage_partials(monkeypatch, query)
    message = fails_at("partials")
    assert "account for every ledger row: broken at 2025-06 (1 of 3)" in message
    assert "Channel values add up to the value of debits: broken at 2025-06" in message


def test_features_gate(fails_at, monkeypatch):
    damage_partials(monkeypatch, "select * replace (999 as credits_above_1k) from original")
    assert "Shares are at most 1" in (message := fails_at("features"))
    assert "Ratio_In_Above_1k_L3M" in message


def test_matrix_gate(fails_at, monkeypatch):
    def damage(training, _):
        return replace(training, features=training.features.iloc[10:])

    damage_output(monkeypatch, "banksom.tasks.fitting.clean", damage)
    assert "Clients sampled = clients trained on + outliers" in fails_at("matrix")


def test_model_gate(fails_at, monkeypatch):
    def damage(model, _):
        return replace(model, map=replace(model.map, codebook=model.map.codebook * np.nan))

    damage_output(monkeypatch, "banksom.tasks.fitting.train_model", damage)
    assert "Every prototype and centre is finite" in fails_at("model")


def test_labels_gate(fails_at, monkeypatch):
    def damage(result, arguments):
        labels = arguments[-1]
        pd.read_parquet(labels).iloc[1:].to_parquet(labels)
        return result

    damage_output(monkeypatch, "banksom.tasks.labelling.write_labels", damage)
    assert "The rows are exactly the clients of the longest window" in fails_at("labels")
