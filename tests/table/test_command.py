import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from banksom.cli import app
from banksom.errors import BanksomError
from tests.report.browser import inspect_page
from tests.report.support import by_id, page_of, text
from tests.table.support import blobs


def run(table, *arguments):
    out = table.parent / "out"
    CliRunner().invoke(
        app, ["cluster", str(table), "--out", str(out), *arguments], catch_exceptions=False
    )
    return out


@pytest.fixture
def table(tmp_path):
    blobs()[0].to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def test_a_spreadsheet_export_gives_all_files_without_prefect(tmp_path):
    frame, truth = blobs()
    frame.insert(0, "Client ID", [str(2**60 + i) for i in frame.index])
    frame.to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    script = "import atexit, sys; atexit.register(lambda: print('prefect' in sys.modules));"
    script += "from banksom.cli import main; main()"
    arguments = ["cluster", tmp_path / "t.csv", "--method", "ward", "--out", tmp_path / "out"]

    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )

    assert (done.returncode, done.stderr, done.stdout.split()[-1]) == (0, "", "False")
    labels = pd.read_csv(tmp_path / "out/labels.csv", dtype={"Client ID": str})
    assert list(labels.segment) == list(truth + 1)
    assert list(labels["Client ID"]) == list(frame["Client ID"])
    assert json.loads((tmp_path / "out/summary.json").read_text())["k"] == 3
    profiles = pd.read_csv(tmp_path / "out/profiles.csv").query("column == 'income'")
    assert list(profiles["mean"]) == pytest.approx(list(frame.income.groupby(truth).mean()))
    assert "Dendrogram jump" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("method", "plot"), [("som-ward", "U-matrix"), ("ghsom", "grown maps"), ("fcm", "Memberships")]
)
def test_report_has_the_method_s_own_plot(table, method, plot):
    assert plot in (run(table, "--method", method, "--k", "2") / "report.html").read_text("utf-8")


@pytest.mark.parametrize("method", ["twostep", "kmeans"])
def test_report_says_how_k_came_and_what_sets_a_segment_apart(tmp_path, method):
    frame, truth = blobs()
    frame["housing"] = np.array(["own", "rent", "free"])[truth]
    frame.to_csv(tmp_path / "t.csv", index=False)
    said = {}
    for k in ("auto", "3"):
        out = run(tmp_path / "t.csv", "--method", method, "--k", k, "--categorical", "housing")
        page = page_of(out)
        said[k] = text(by_id(page, "k-choice"))
        if k == "auto" and method == "kmeans":
            ballots = [
                *json.loads((out / "summary.json").read_text())["evidence"]["ballots"].values()
            ]
            cast = sum(2 <= (ballot or 0) <= 10 for ballot in ballots)
            assert f"it has {ballots.count(3)} of the {cast} votes" in said[k]
            assert f"The votes of {cast} criteria" in text(page)
    assert said["auto"].startswith("K = 3 was chosen by")
    assert said["3"].startswith("K = 3 was given")
    for group, table in enumerate(by_id(page, "apart").iter("table")):
        rows, own = [text(row) for row in table.findall("tbody/tr")], frame[truth == group]
        share = f"{len(own) / len(frame):.0%}"
        assert f"housing: {own['housing'].iloc[0]} ▲ more often 100% {share}" in rows
        for name, _, word, *_ in (row.split() for row in rows if not row.startswith("housing")):
            assert word == ("higher" if own[name].mean() > frame[name].mean() else "lower")


def test_users_text_stays_text_and_the_page_draws(tmp_path):
    frame, truth = blobs()
    frame["<b>kind</b>"] = [["=1+1", "<script>", "$a$"][group] for group in truth]
    frame.to_csv(tmp_path / "t.csv", index=False)
    out = run(tmp_path / "t.csv", "--method", "twostep")
    page = (out / "report.html").read_text("utf-8")
    assert "&lt;b&gt;kind&lt;/b&gt;: &lt;script&gt;" in page
    assert "<script>" not in page
    assert "'=1+1" in set(pd.read_csv(out / "profiles.csv").category)
    assert inspect_page(out / "report.html") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method kmean", "one of kmeans, pam"),
        ("--method pam --k three", "whole number or auto"),
        ("--method pam --k 0", "auto, or 1 to 100"),
        ("--method pam --sample 200000", r"200,000 rows needs 320\.0 GB.*clara"),
        ("--method kmeans --distance manhattan", "These methods can: pam"),
        ("--method kmeans --noise 0.25", "belong to --method twostep"),
        ("--method pam --columns incom", "nearest columns are income"),
        ("--method pam --weights income", "looks like income=2"),
        ("--method pam --encoding klingon", "--encoding: .*not an encoding"),
        ("--method twostep --distance euclidean --categorical age", "takes no categorical"),
    ],
)
def test_mistaken_options_are_named(table, arguments, message):
    with pytest.raises(BanksomError, match=message):
        run(table, *arguments.split())
    assert not (table.parent / "out").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b\n1,2\n3,4\n5,6x\n7,8\n", "line 4, column 'b' is not a number"),
        (b"a,b\n1,2\n1,2\n1,2\n", "only 1 distinct row"),
        (b"a,b\nx,y\nx,z\nw,y\nw,z\n", "nothing to cluster on.*--categorical"),
        (b"a,b\n", "no rows"),
        (b"5.1,3.5\n4.9,3\n6,2\n", "first row of t.csv is data"),
        (b"7,7,x\n4,3,y\n6,2,y\n", "first row of t.csv is data"),
        (b"a,\xe9\n1,2\n3,5\n", "--encoding"),
    ],
)
def test_unusable_tables_are_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(BanksomError, match=message):
        run(tmp_path / "t.csv", "--method", "kmeans", "--k", "2")


def test_the_table_is_never_overwritten(table):
    (table.parent / "out").mkdir()
    inside = table.rename(table.parent / "out/labels.csv")
    arguments = ["cluster", str(inside), "--method", "pam", "--out", str(inside.parent)]
    assert "would overwrite" in str(CliRunner().invoke(app, arguments).exception)
