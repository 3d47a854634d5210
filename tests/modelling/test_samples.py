import time

import numpy as np
import pandas as pd
import pytest

from banksom.features import store
from banksom.modelling import samples as sampling
from banksom.modelling.samples import draw_samples, sample_sizes
from tests.stages import segment, write_features


@pytest.mark.parametrize(
    ("clients", "sizes"),
    [
        (1_700_000, [170_000, 102_000, 51_000]),
        (20_000, [10_000, 6000, 3000]),
        (742, [742, 445, 223]),
        (20, [20, 12, 10]),
        (6, [6, 6, 6]),
    ],
)
def test_samples_grow_together(clients, sizes):
    assert sample_sizes(clients, (0.10, 0.06, 0.03), 5) == sizes


@pytest.fixture
def draw(make_run, monkeypatch):
    """The clients of each fit, whose one feature is their number."""
    monkeypatch.setattr(store, "CHUNK_CLIENTS", 300)

    def numbers(clients, seed=0):
        run = make_run(model={"seed": seed})
        table = pd.DataFrame({"Val_Dt_Tran": clients}, index=[f"c{n}" for n in clients])
        _, features = write_features(run, lambda _: table)
        samples = draw_samples(run.settings, features, run.month, run.work)

        def read(*fit):
            values = samples.read(*fit)["Val_Dt_Tran"]
            assert values.index.tolist() == [f"c{value:.0f}" for value in values]
            return values.tolist()

        return read

    return numbers


def test_samples_are_independent_and_shared_by_the_horizons(draw):
    sample = draw(range(2000))
    assert sample(3, 3) == sample(12, 3)
    assert len(set(sample(3, 3))) == 600
    assert len(set(sample(3, 2)) & set(sample(3, 3))) == pytest.approx(0.6 * 600, abs=40)


def test_a_sample_follows_the_seed_and_not_the_row_order(draw):
    sample = draw(range(1000))(3, 2)
    assert draw(np.random.default_rng(0).permutation(1000))(3, 2) == sample
    assert set(draw(range(1000), seed=1)(3, 2)) != set(sample)


def test_fits_take_turns_if_their_samples_do_not_fit_in_memory_together(
    tmp_path, monkeypatch, caplog
):
    from banksom.tasks import fitting

    values = np.random.default_rng(0).lognormal(size=(300, 3))
    table = pd.DataFrame(values, [f"c{n}" for n in range(300)], ["Val_POS", "Val_CW", "Num_DO"])
    settings = {"features": {"horizons": [12]}, "resources": {"threads": 2, "memory_gb": 4}}
    together = segment(tmp_path / "together", table, **settings)
    assert "memory_gb" not in caplog.text

    monkeypatch.setattr(sampling, "FIT_BYTES_A_VALUE", 4.5e9 / (300 * 125))
    steps, train_model = [], fitting.train_model

    def watched(*arguments):
        steps.append("begins")
        time.sleep(0.2)  # long enough for another fit to begin
        steps.append("ends")
        return train_model(*arguments)

    monkeypatch.setattr(fitting, "train_model", watched)
    in_turns = segment(tmp_path / "in turns", table, **settings)
    assert steps == ["begins", "ends"] * 3
    assert in_turns.by_fit.equals(together.by_fit)
    assert (
        "A fit of 300 clients takes more than resources.memory_gb. Raise that to 5" in caplog.text
    )
