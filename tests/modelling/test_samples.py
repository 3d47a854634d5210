import numpy as np
import pandas as pd
import pytest

from banksom.features import store
from banksom.modelling.samples import draw_samples, sample_sizes
from tests.stages import write_features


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
