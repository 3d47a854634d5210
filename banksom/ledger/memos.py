"""What the ledger gate keeps of each month, so that a new month costs one month of rows."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from banksom.io.atomic import discard
from banksom.ledger.ledger import Ledger
from banksom.months import Month
from banksom.workspace.cache import has_entry, new_entry
from banksom.workspace.fingerprints import code_fingerprint, fingerprint

CODE = ("ledger/*.py", "sql/ledger/*.sql", "sql/delivery/*.sql")


@dataclass(frozen=True)
class Memos:
    """Cache entries MONTH/NAME-KEY, one for each month and name."""

    ledger: Ledger
    scratch: Path

    def entry(self, month: Month, name: str, inputs: object) -> Path:
        key = fingerprint(inputs, code_fingerprint(*CODE))
        return self.ledger.memos / str(month) / f"{name}-{key}"

    def has(self, month: Month, name: str, inputs: object) -> bool:
        entry = self.entry(month, name, inputs)
        return has_entry(entry, self.scratch, reread=[*entry.glob("*")])

    def get(self, month: Month, name: str, inputs: object, write: Callable[[Path], None]) -> Path:
        """The folder that `write` has filled for these inputs, now or in an earlier run."""
        entry = self.entry(month, name, inputs)
        if not self.has(month, name, inputs):
            for outdated in entry.parent.glob(f"{name}-*"):
                discard(outdated, self.scratch)
            with new_entry(entry, self.scratch) as folder:
                write(folder)
        return entry

    def prune(self) -> None:
        """Forget the months that are no longer among the files."""
        kept = {str(month) for month in self.ledger.months}
        for folder in self.ledger.memos.glob("*"):
            if folder.name not in kept:
                discard(folder, self.scratch)
