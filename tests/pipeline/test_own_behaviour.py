"""From settings to report: the manual's worked example, and a bank that has only cards."""

import json
import re
import shlex

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from banksom.months import Month
from banksom.settings import load_settings
from banksom.simulation import LEADING_CATEGORIES, simulate
from banksom.workspace import Workspace
from tests.commands import CHECKOUT
from tests.operations.support import forked


def blocks(language):
    page = (CHECKOUT / "docs/your-behaviour.md").read_text()
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.fixture
def command(prefect_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        code, output = forked(tmp_path, *shlex.split(line)[1:])
        assert code == 0, output
        return output

    return run


def test_the_worked_example_of_the_manual(command, tmp_path):
    from banksom.flows.segmentation import segment_clients

    first, *later = "".join(blocks("sh")).splitlines()
    command(first)
    config = tmp_path / "bank/banksom.toml"
    config.write_text("\n".join([config.read_text(), *blocks("toml")]))
    (tmp_path / "bank/checks").mkdir()
    (tmp_path / "bank/checks/features.json").write_text(*blocks("json"))
    for line in later:
        command(line)

    results = tmp_path / "workspace/results/2025-03"
    manifest = json.loads((results / "manifest.json").read_bytes())
    added = {"Val_wallet", "Weekend_Share", "Late_Payments", "Cat_groceries_Perc"}
    assert added <= set(manifest["fits"]["3M_SAMP1"]["features"])
    assert {f"{name}_L3M" for name in added} <= set(
        pd.read_csv(results / "profiles.csv")["feature"]
    )
    assert "Weekend_Share_L3M" in json.dumps(manifest["gates"])
    report = re.sub(r"data:image[^\"]*", "", (results / "report.html").read_text())
    for words in ("mobile wallets", "direct debits", "after nine at night", "What they buy most"):
        assert words in report
    written = report + (results / "profiles.csv").read_text() + json.dumps(manifest["fits"])
    written += " ".join(pd.read_parquet(results / "features_l3m.parquet").columns)
    assert not re.findall("pharmacy|gambling|loan", written, re.IGNORECASE)

    # A month on, with another definition.
    simulate(tmp_path / "longer", 600, 4, categories=True)
    (tmp_path / "longer/transactions/2025-04.parquet").rename(
        tmp_path / "bank/transactions/4.parquet"
    )
    config.write_text(config.read_text().replace("avg(late)", "max(late)"))
    april = segment_clients(
        load_settings(config), Workspace(tmp_path / "workspace"), Month.parse("2025-04")
    )
    model = json.loads((april / "manifest.json").read_bytes())["model"]
    assert model["reason"] == "The settings changed since the last fit: features.own."


def test_init_and_run_find_personas_by_what_they_buy(command, tmp_path):
    bank = simulate(tmp_path / "bank", 1500, 12, seed=11, cards_only=True)
    command("banksom init bank/transactions")
    command("banksom run")

    labels = pd.read_parquet(tmp_path / "workspace/results/2025-12/labels.parquet")
    labels = labels.dropna(subset="segment").merge(pd.read_csv(bank.personas, dtype=str))
    assert adjusted_rand_score(labels["persona"], labels["segment"]) > 0.7
    for name, clients in labels.groupby("segment_name"):
        leading = LEADING_CATEGORIES[clients["persona"].mode()[0]]
        assert name.split(", ")[0] in leading, name
