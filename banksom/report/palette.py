"""One colour a segment. Every picture also prints the number, so colour is never the only clue."""

from collections.abc import Iterable, Mapping
from itertools import chain, count

# The first seven are Okabe and Ito's; the last three are from Paul Tol's schemes.
PALETTE = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#f0e442",
    "#332288",
    "#882255",
    "#ccddaa",
)
INK = "#1c2430"
MUTED = "#5b6675"
NEUTRAL = "#aab2bd"
RULE = "#e1e5ea"
WHITE = "#ffffff"
BLACK = "#000000"
ALARM = "#b3261e"

Colours = Mapping[int, str]


def colour(number: int) -> str:
    """Counted from 1. Past the palette's end come its paler and its darker shades."""
    cycle, index = divmod(number - 1, len(PALETTE))
    share = 0.7 * (1 - 0.5 ** ((cycle + 1) // 2))
    return blend(PALETTE[index], WHITE if cycle % 2 else BLACK, share)


def colours_for(numbers: Iterable[int]) -> dict[int, str]:
    return {number: colour(number) for number in numbers}


def carry_colours(continues: Mapping[int, int | None], earlier: Colours) -> dict[int, str]:
    """A segment keeps the colour of the one that it continues.

    A new one takes an unused colour of the palette, else that of a segment now gone, else a shade.
    """
    kept = {n: earlier[old] for n, old in continues.items() if old is not None and old in earlier}
    unused_first = sorted(PALETTE, key=lambda option: option in earlier.values())
    options = chain(unused_first, map(colour, count(len(PALETTE) + 1)))
    free = (option for option in options if option not in kept.values())
    return {number: kept.get(number) or next(free) for number in continues}


def blend(first: str, second: str, share: float) -> str:
    pairs = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def ink_on(background: str) -> str:
    """Black or white text. One of the two has a contrast of 4.5 (WCAG AA) on any colour."""
    red, green, blue = (
        level / 3294.6 if level <= 10 else ((level / 255 + 0.055) / 1.055) ** 2.4
        for level in bytes.fromhex(background[1:])
    )
    return BLACK if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 else WHITE
