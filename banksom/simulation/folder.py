"""The output folder: replaces an earlier simulation's files, and never anybody else's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import tomlkit
from pydantic import BaseModel, ValidationError

from banksom.errors import BanksomError
from banksom.io.atomic import replacing, write_text


class _Record(BaseModel):
    written_by: Literal["banksom simulate"]
    sizes: dict[str, int]


class BankFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.transactions = root / "transactions"
        self.clients = root / "clients.parquet"
        self.personas = root / "personas.csv"
        self.config = root / "banksom.toml"
        self._record_file = root / "simulation.json"
        self._record = _Record(written_by="banksom simulate", sizes={})

    def clear(self) -> None:
        """Remove the earlier simulation, but keep its settings, which the user may have edited."""
        earlier = self._earlier_sizes()
        # Any file among the transactions would be read as part of the bank.
        in_the_way = [self.clients, self.personas, *sorted(self.transactions.glob("*"))]
        in_the_way = [path for path in in_the_way if path.exists()]
        for path in in_the_way:
            if earlier is None or earlier.get(self._name(path)) != path.stat().st_size:
                raise self._refusal(path)
        if earlier is None and self.config.exists():
            raise self._refusal(self.config)

        self.transactions.mkdir(parents=True, exist_ok=True)
        for path in in_the_way:
            path.unlink()
        self._save_record()
        if not self.config.exists():
            source = {"files": [self._name(self.transactions)], "clients": self._name(self.clients)}
            write_text(self.config, tomlkit.dumps({"source": source}))

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Yields a temporary path, so that an interrupted run leaves no part of a month behind."""
        with replacing(path, self.root) as draft:
            yield draft
            self._record.sizes[self._name(path)] = draft.stat().st_size
            self._save_record()

    def _earlier_sizes(self) -> dict[str, int] | None:
        if not self._record_file.exists():
            return None
        try:
            return _Record.model_validate_json(self._record_file.read_bytes()).sizes
        except ValidationError:
            raise self._refusal(self._record_file) from None

    def _save_record(self) -> None:
        write_text(self._record_file, self._record.model_dump_json(indent=2))

    def _name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def _refusal(self, path: Path) -> BanksomError:
        return BanksomError(
            f"{path} is in the way, and is not as an earlier simulation left it. "
            "Nothing was changed. Move it, or simulate into another folder."
        )
