"""How far a long stage has come, for the terminal and for the run's log."""

import logging
import time
from dataclasses import dataclass, field

SECONDS_BETWEEN_LINES = 60
# In the first minute, the pace of less than this is mostly that of getting started.
TELLING_SHARE = 0.2

log = logging.getLogger("banksom.meter")
# Only a command has a screen for every step, but the lines belong in every run's log.
lines_log = log.getChild("lines")
lines_log.setLevel(logging.INFO)


@dataclass
class Meter:
    """`total` is the work in any unit that takes a steady time, such as bytes."""

    title: str
    total: float
    done: float = 0
    rows: int = 0
    started: float = field(default_factory=time.monotonic)
    lines: int = 0

    def advance(self, work: float, rows: int) -> None:
        """Each step updates a screen. Once a minute, one is also worth a line in a log."""
        self.done, self.rows = self.done + work, self.rows + rows
        if not 0 < self.done < self.total:
            return
        seconds = time.monotonic() - self.started
        left = seconds * (self.total - self.done) / self.done
        is_line = seconds // SECONDS_BETWEEN_LINES > self.lines
        self.lines = int(seconds // SECONDS_BETWEEN_LINES)
        words = f"{self.rows:,} rows, {self.done / self.total:.0%}"
        if self.lines or self.done >= TELLING_SHARE * self.total:
            words += f", about {_span(left)} left"
        (lines_log if is_line else log).info(
            "%s: %s", self.title, words, extra={"is_line": is_line}
        )


def _span(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
