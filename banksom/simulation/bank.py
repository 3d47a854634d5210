"""Simulates a bank into a folder."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.months import Month
from banksom.simulation.extract import ExtractWriter, Format, client_ids
from banksom.simulation.folder import BankFolder
from banksom.simulation.habits import Records
from banksom.simulation.personas import OVERLAP, PERSONAS, SHARES
from banksom.simulation.population import Population

DEFAULT_START = Month.parse("2025-01")
MAX_CLIENTS = 9_999_999
MAX_MONTHS = 600


@dataclass(frozen=True)
class Shift:
    """From `month` on, a random `share` of all clients behave as `persona`."""

    month: Month
    share: float = 0.5
    persona: str = "digital"


@dataclass(frozen=True)
class SimulatedBank:
    folder: Path
    config: Path
    transactions: list[Path]
    clients: Path
    personas: Path
    months: list[Month]
    rows: int


def simulate(
    out: Path,
    clients: int,
    months: int,
    seed: int = 0,
    *,
    start: Month = DEFAULT_START,
    file_format: Format = "parquet",
    transaction_ids: bool = False,
    categories: bool = False,
    cards_only: bool = False,
    overlap: float = OVERLAP,
    shares: Sequence[float] = SHARES,
    shift: Shift | None = None,
    on_month: Callable[[Month], None] = lambda month: None,
) -> SimulatedBank:
    """Write a transaction file a month, a client table, the true personas and a settings file.

    `categories` adds a column of spending categories and changes no other. `cards_only` implies it,
    and makes every debit a card payment.
    `overlap` runs from 0 (a persona's clients share all traits) to 1 (personas mean nothing).
    `shares` weigh the personas, in the order of `PERSONAS`. `on_month` hears of each month written.
    """
    _check(clients, months, seed, start, file_format, overlap, shares, shift)
    categories = categories or cards_only
    folder = BankFolder(Path(out))
    calendar = start.through(start + (months - 1))
    files = [folder.transactions / f"{month}.{file_format}" for month in calendar]
    rows = 0
    try:
        folder.clear()
        population = Population(clients, seed, overlap, shares, categories, cards_only)
        truth = {"client_id": client_ids(clients), "persona": population.personas}
        with folder.writing(folder.clients) as path:
            pq.write_table(_client_table(population.habits), path)

        writer = ExtractWriter(clients, file_format, transaction_ids, categories)
        for number, (month, file) in enumerate(zip(calendar, files, strict=True)):
            if shift and month == shift.month:
                population.convert(shift.share, shift.persona)
                truth["persona_after_shift"] = population.personas
            with folder.writing(file) as path:
                rows += writer.write(path, month, population.live_month(number, month.days))
            on_month(month)

        with folder.writing(folder.personas) as path:
            plain = pa.csv.WriteOptions(quoting_style="none", quoting_header="none")
            pa.csv.write_csv(pa.table(truth), str(path), plain)
    except OSError as error:
        raise BanksomError(
            f"Cannot write the bank to {out}: {error}. Choose a writable folder with room."
        ) from error
    return SimulatedBank(
        folder.root, folder.config, files, folder.clients, folder.personas, calendar, rows
    )


def _client_table(habits: Records) -> pa.Table:
    product = np.select([habits["overdraft"] > 0, habits["saving"] > 0], [0, 1], 2)
    return pa.table(
        {
            "client_id": client_ids(len(habits)),
            "quality_banking": habits["quality_banking"].astype(np.int32),
            "age": habits["age"].astype(np.int32),
            "product": pa.array(["overdraft", "savings", "basic"]).take(product),
        }
    )


def _check(
    clients: int,
    months: int,
    seed: int,
    start: Month,
    file_format: str,
    overlap: float,
    shares: Sequence[float],
    shift: Shift | None,
) -> None:
    rules = {
        f"clients must be from 1 to {MAX_CLIENTS:,}": 1 <= clients <= MAX_CLIENTS,
        f"months must be from 1 to {MAX_MONTHS}": 1 <= months <= MAX_MONTHS,
        "seed must be 0 or more": seed >= 0,
        "the months must lie in the years 1900 to 2199": (
            Month.parse("1900-01") <= start and start + months <= Month.parse("2200-01")
        ),
        "the format must be parquet or csv": file_format in ("parquet", "csv"),
        "overlap must be from 0 to 1": 0 <= overlap <= 1,
        f"shares must be {len(PERSONAS)} weights, none negative and not all 0": (
            len(shares) == len(PERSONAS) and min(shares) >= 0 and 0 < sum(shares) < math.inf
        ),
    }
    if shift:
        rules |= {
            "the shift cannot come before the first month": shift.month >= start,
            "the shift's share must be from 0 to 1": 0 <= shift.share <= 1,
            f"the shift's persona must be one of {', '.join(PERSONAS)}": shift.persona in PERSONAS,
        }
    if broken := [rule for rule, holds in rules.items() if not holds]:
        raise BanksomError(f"Cannot simulate: {'; '.join(broken)}.")
