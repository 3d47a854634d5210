"""How the samples are drawn and the segments found."""

from banksom.settings.base import Section


class Sampling(Section):
    fractions: tuple[float, ...] = (0.10, 0.06, 0.03)


class Model(Section):
    seed: int = 0
