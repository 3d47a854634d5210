"""The clients of a run, and which of them are eligible."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.features.eligibility import client_statuses, describe_rule, funnel, suggest_rules
from banksom.features.partials import Partials
from banksom.io.database import connect
from banksom.io.parquet import parquet_writer
from banksom.months import Month
from banksom.records import FunnelStep, StageResult
from banksom.settings import Settings


@dataclass(frozen=True)
class Clients(StageResult):
    statuses: Path
    """`client_id` and `status` (`eligible`, or why not) of the longest window's clients."""
    eligible: list[Path]
    """The eligible `client_id`s of each bucket."""
    funnel: list[FunnelStep]


def select_clients(settings: Settings, partials: Partials, as_of: Month, work: Path) -> Clients:
    rule, window = settings.eligibility, as_of.window(settings.longest_window)
    statuses_file = work / "clients.parquet"
    eligible_files = [work / f"eligible-{bucket}.parquet" for bucket in range(partials.buckets)]
    clients_by_status: Counter[str] = Counter()
    with connect(settings.resources, work) as db, parquet_writer(statuses_file) as write:
        for bucket, eligible_file in enumerate(eligible_files):
            db.view("partials", partials.files(window, bucket))
            statuses = client_statuses(db, as_of, [rule]).drop_columns("rule_number")
            write(statuses)
            eligible = statuses.filter(pc.field("status") == "eligible").select(["client_id"])
            pq.write_table(eligible, eligible_file)
            counts = statuses["status"].value_counts().to_pylist()
            clients_by_status.update({row["values"]: row["counts"] for row in counts})
        steps = funnel(rule, clients_by_status)
        if not clients_by_status["eligible"]:
            about = "about " if partials.buckets > 1 else ""
            looser = suggest_rules(db, partials, as_of, rule)
            lines = [
                f"No client is eligible as of {as_of}: nobody passes the filter.",
                *(f"  {step.clients:>10,}  {step.step}" for step in steps),
                "Set other thresholds under [eligibility] in banksom.toml. These would work:",
                *(f"  {describe_rule(other)}  ({about}{count:,} pass)" for other, count in looser),
            ]
            raise BanksomError("\n".join(lines))
    return Clients(statuses_file, eligible_files, steps)
