"""From settings to report: the manual's worked example, and a bank that has only cards."""

import json
import re
import shlex
from types import SimpleNamespace

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from banksom.catalogue import STANDARD
from banksom.months import Month
from banksom.records import FunnelStep
from banksom.report.eligibility import shut_out
from banksom.settings import Settings, load_settings
from banksom.simulation import LEADING_CATEGORIES, simulate
from banksom.workspace import Workspace
from tests.commands import CHECKOUT
from tests.modelling.mixed_bank import MixedBank
from tests.operations.support import forked
from tests.stages import segment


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


def test_a_name_does_not_outlast_the_exclusion_of_its_feature(tmp_path):
    table = MixedBank(300, shares=(0.4, 0.3, 0.3), separation=2).features(12)
    given = {"model": {"k": 3}, "sampling": {"fractions": [1]}}
    first = segment(tmp_path, table, "2025-11", features={"horizons": [12]}, **given)
    words = first.manifest.names.measured[1].split(", ")[0].lower()
    (feature,) = {t.spending for t in STANDARD.traits if words in f"{t.high}|{t.first}".lower()}
    features = {"horizons": [12], "exclude": [feature]}
    later = segment(
        tmp_path, table.drop(columns=feature), has_report=True, features=features, **given
    )
    assert later.manifest.segments[0].continues == 1
    assert words not in (later.folder / "report.html").read_text().lower()


def test_the_summary_leads_with_default_thresholds_that_shut_out_a_third():
    def warning(with_inflow, **rule):
        settings = Settings.model_validate({"eligibility": rule}).model_dump()
        funnel = [FunnelStep("", count) for count in (1000, 900, with_inflow, with_inflow)]
        return shut_out(SimpleNamespace(funnel=funnel, settings=settings))

    assert warning(486).startswith("The default eligibility.min_inflow = 2000 shut out 46% of")
    assert warning(600) is None
    assert warning(486, min_inflow=1500) is None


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
