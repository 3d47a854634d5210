import re

import numpy as np
import pytest
from typer.testing import CliRunner

from banksom.cli import app
from banksom.study.scenarios import published, scenario_b
from tests import r_values


def printed_cells(*arguments):
    """Each line's pairs of our value and the published one."""
    result = CliRunner().invoke(app, ["study", *arguments], catch_exceptions=False)
    lines = [
        re.findall(r"(\d\.\d{3}) \((\d\.\d{3})\)", line) for line in result.output.splitlines()
    ]
    return result.output, [np.array(line, float) for line in lines if line]


def test_table_5_is_the_thesis_s():
    cells = np.array(printed_cells("--table", "5")[1])
    thesis = r_values.table("scenario_a", "thesis_table5", index_col=0)
    is_clara = thesis.index == "clara"
    assert (cells[..., 1] == thesis.to_numpy()).all()
    assert (cells[~is_clara, :, 0] == thesis[~is_clara].to_numpy()).sum() == 42
    assert cells[is_clara, 0, 0] >= 0.98


def test_tables_6_and_7_on_a_small_scenario_b():
    output, lines = printed_cells("--table", "6", "--table", "7", "--rows", "900")
    assert [line[0, 1] for line in lines] == [*published(6).rand, *published(7).rand]
    assert all(line[0, 0] > 0.9 for line in lines)
    assert output.count("stand-in") == 2


def test_scenario_b_is_built_as_the_thesis_describes():
    scenario = scenario_b()
    sizes = [2000, 2000, 1500, 1500, 500, 1000, 500, 1000, 1500, 1500, 2000]
    assert list(np.bincount(scenario.truth)[1:]) == sizes
    spherical, elongated = (np.cov(scenario.rows[scenario.truth == i].T) for i in (11, 1))
    assert spherical == pytest.approx(0.15 + 0.85 * np.eye(10), abs=0.1)
    assert elongated == pytest.approx(1.5 + 0.15 + 0.85 * np.eye(10), abs=0.2)
    variances = np.linalg.svd(scenario.rows, compute_uv=False) ** 2
    assert variances[0] / variances.sum() == pytest.approx(0.765, abs=0.02)
