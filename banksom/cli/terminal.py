"""Progress on the terminal: a line for each phase, and a spinner where there is a screen."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

PHASES = {
    "history": "reading earlier months",
    "delivery": "checking the ledger",
    "features": "building features",
}


class Terminal(logging.Handler):
    """Phases and warnings go to standard error, and outcomes to standard output."""

    def __init__(self) -> None:
        super().__init__()
        self.console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self.spinner = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            TimeElapsedColumn(),
            console=self.console,
            transient=True,
            redirect_stdout=False,
        )
        self.line = self.spinner.add_task("")
        self.phase: str | None = None
        self.since = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        if phase := getattr(record, "phase", None):
            self.begin(" ".join(PHASES.get(word, word) for word in phase.split(" ", 1)))
            self.spinner.update(self.line, description=record.getMessage())
        elif hasattr(record, "is_line"):
            self.spinner.update(self.line, description=record.getMessage())
            if record.is_line and not self.console.is_terminal:
                self.console.print(record.getMessage())
        elif record.levelno >= logging.WARNING:
            self.console.print(f"Warning: {record.getMessage()}", style="yellow")
        else:
            self.end()
            with suppress(BrokenPipeError):  # a reader that has left must not stop a backfill
                print(record.getMessage(), flush=True)

    def begin(self, phase: str) -> None:
        if phase == self.phase:
            return
        self.end()
        self.phase, self.since = phase, time.monotonic()
        if self.console.is_terminal:
            self.spinner.reset(self.line, description=phase)
            self.spinner.start()
        else:
            self.console.print(phase)

    def end(self) -> None:
        if self.phase and self.console.is_terminal:
            self.spinner.stop()
            self.console.print(f"{time.monotonic() - self.since:6.1f} s  {self.phase}", style="dim")
        self.phase = None


@contextmanager
def showing_progress() -> Iterator[Terminal]:
    terminal, logger = Terminal(), logging.getLogger("banksom")
    logger.addHandler(terminal)
    logger.setLevel(logging.INFO)
    try:
        yield terminal
    finally:
        logger.removeHandler(terminal)
        terminal.end()
