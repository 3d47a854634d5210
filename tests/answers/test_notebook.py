import re

import pandas as pd
import pytest
from jupyter_client import run_kernel

import banksom
from banksom.errors import GateError
from tests.answers.conftest import SECTIONS
from tests.commands import CHECKOUT, command_environment

FIRST_CELL = """
import sys
import banksom
assert not {"pandas", "prefect"} & sys.modules.keys()

started = []
def watch(event, arguments):
    is_server = event == "subprocess.Popen" and sys.executable in map(str, arguments[1])
    is_port = event == "socket.bind" and arguments[1][1]
    if is_server or is_port or event == "socket.connect":
        started.append((event, arguments))
sys.addaudithook(watch)
"""
LAST_CELL = """
assert not started, started
assert len(sizes) == len(cash) == 4 and len(distinctive) == 5 and 0 < agreement <= 1
assert published.labels.equals(result.labels) and len(joiners) and joiners["segment"].isna().all()
"""


def test_the_manuals_page_runs_in_jupyter_without_a_server(tmp_path):
    cells = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/notebook.md").read_text(), re.S)
    environment = {k: v for k, v in command_environment().items() if not k.startswith("PREFECT")}
    environment |= {"PREFECT_HOME": str(tmp_path / "prefect"), "IPYTHONDIR": str(tmp_path / "ipy")}
    messages = []
    with run_kernel(cwd=tmp_path, env=environment) as kernel:
        for cell in [FIRST_CELL, *cells, LAST_CELL]:
            reply = kernel.execute_interactive(cell, output_hook=messages.append, timeout=600)
            assert reply["content"]["status"] == "ok", reply["content"]["traceback"]
    [shown] = [each["content"]["data"] for each in messages if "data" in each["content"]]
    assert shown["text/html"].count('id="segment-') == 4
    assert not re.search(r":root|\bbody\b", shown["text/html"])  # these would restyle the notebook
    assert 'id="segment-4"' in (tmp_path / "report.html").read_text()
    assert not [*tmp_path.glob("prefect/*")]


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    return tmp_path / "temporary"


def test_frames_get_the_labels_of_a_run(two_months, rows, temporary, tmp_path):
    rows = rows.sample(frac=1, random_state=0).rename(columns={"client_id": "Kunde"})
    amounts = [float(x) if place % 2 else str(x) for place, x in enumerate(rows["amount"])]
    rows = rows.assign(amount=pd.array(amounts, object), type=rows["type"].astype("category"))
    (tmp_path / "banksom.toml").write_text('[source.columns]\nclient_id = "Kunde"\n[model]\nk = 9')
    result = banksom.segment(
        [rows[:1000].set_index("timestamp"), rows[1000:]],
        "2025-05",
        clients=pd.DataFrame({"client_id": rows["Kunde"].unique(), "town": "Paarl"}),
        config=tmp_path / "banksom.toml",
        **SECTIONS,
    )
    assert not any(temporary.iterdir())

    run = banksom.open_results(two_months, "2025-05")
    assert result.labels.equals(run.labels) and result.labels["segment"].count() > 250
    assert result.features(5).equals(run.features())
    assert result.manifest.gates.keys() == run.manifest.gates.keys()
    assert {*result.profiles["feature"]} - {*run.profiles["feature"]} == {"town"}
    assert {*result.profiles["segment_name"]} == {*run.labels["segment_name"].dropna()}
    with pytest.raises(banksom.BanksomError, match=r"horizons of 2025-05 are \[5\]"):
        result.features(12)
    with pytest.raises(banksom.BanksomError, match="must not replace"):
        banksom.segment(rows, workspace=two_months)


def test_a_gate_stops_it_and_leaves_nothing(rows, temporary):
    rows = rows.astype({"amount": str})
    rows.iloc[-1, rows.columns.get_loc("amount")] = "twelve"
    with pytest.raises(GateError, match="ledger"):
        banksom.segment(rows, **SECTIONS)
    assert not any(temporary.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"modle": {"k": 3}}, "Did you mean 'model'"),
        ({"model": {"k": 0}}, "model.k"),
        ({"as_of": "June"}, "YYYY-MM"),
        ({"output": {"csv": "labels.csv"}}, "sends nothing"),
        ({"transactions": {"amount": [1]}}, "not a dict"),
        ({"transactions": pd.DataFrame([[1, 2]], columns=["amount"] * 2)}, "two columns"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(banksom.BanksomError, match=message):
        banksom.segment(**arguments)
