"""`init` and then `run`, with nothing edited, on files that were not made for us."""

import json

import pytest

from tests.ledger.cards import write_card_workbooks
from tests.operations.support import forked


@pytest.fixture
def modelled_features(prefect_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files):
        for arguments in (["init", files], ["run"]):
            code, output = forked(tmp_path, *arguments)
            assert code == 0, output
        [results] = (tmp_path / "workspace/results").iterdir()
        assert "What they buy most" in (results / "report.html").read_text()
        assert "shut out" not in output
        fits = json.loads((results / "manifest.json").read_bytes())["fits"]
        return {name for fit in fits.values() for name in fit["features"]}

    return run


@pytest.mark.parametrize(("bank", "category"), [("anz", "inter_bank"), ("berka", "sipo")])
def test_public_data(public_data, modelled_features, bank, category):
    assert f"Cat_{category}_Perc" in modelled_features(public_data / bank)


def test_card_workbooks(modelled_features, tmp_path):
    write_card_workbooks(tmp_path / "cards", months=3, cards=60)
    features = modelled_features("cards")
    assert "Cat_conference_fees_Perc" in features
    assert not [name for name in features if "medical" in name]
