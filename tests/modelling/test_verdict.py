from types import SimpleNamespace

import pytest

from banksom.modelling.verdict import judge
from banksom.records import Stability


@pytest.mark.parametrize(
    ("separation", "halves", "horizons", "weak", "level", "words"),
    [
        (1.5, 0.9, 0.8, [], "good", "can be trusted. The data supports segments"),
        (1.5, 0.9, None, [], "good", "can be trusted"),
        (1.5, 0.9, 0.58, [], "mixed", "other spans of months agree at only 0.58"),
        (1.5, 0.9, 0.8, [4], "mixed", "with care. Segment 4 is weak"),
        (1.5, 0.7, 0.8, [], "mixed", "share no client agree at only 0.70"),
        (1.5, None, None, [], "mixed", "too few to test"),
        (1.5, 0.9, 0.2, [], "bad", "Do not rely"),
        (1.5, 0.9, 0.8, [1, 2, 3], "bad", "Segments 1, 2 and 3 are weak"),
        (1.5, 0.5, 0.8, [], "bad", "Do not rely"),
        (1.5, 0.2, 0.8, [], "bad", "not supported by the data: other clients"),
        (1.1, 0.9, 0.8, [], "bad", "not supported by the data: the clients divide only 1.10"),
        (None, None, None, [], "bad", "not supported by the data: there are too few"),
    ],
)
def test_the_worst_finding_decides(separation, halves, horizons, weak, level, words):
    segments = [SimpleNamespace(segment=n, share=0.25, weak=n in weak) for n in (1, 2, 3, 4)]
    # Samples that overlap agree well, and count for nothing.
    support = judge(separation, Stability(0.99, horizons, halves), segments)
    assert support.level == level
    assert words in support.sentence
    assert support.supported == ("not supported" not in words)
    assert ("The data supports" in support.sentence) == (level != "bad")
