"""The clients of a run, and which of them are eligible."""

from collections import Counter
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.features.eligibility import client_statuses, describe_rule, funnel, suggest_rules
from banksom.features.partials import Partials
from banksom.io.database import Database
from banksom.io.parquet import parquet_writer
from banksom.run import Run


def eligible_file(run: Run, bucket: int) -> Path:
    return run.work / f"eligible-{bucket}.parquet"


def select_clients(run: Run, partials: Partials) -> None:
    """Write `run.clients` and each bucket's eligible ids, and note the funnel."""
    rule = run.settings.eligibility
    window = run.month.window(run.settings.longest_window)
    clients_by_status: Counter[str] = Counter()
    with run.connect() as db, parquet_writer(run.clients) as write:
        for bucket in range(partials.buckets):
            db.view("partials", partials.files(window, bucket))
            statuses = client_statuses(db, run.month, [rule]).drop_columns("rule_number")
            write(statuses)
            eligible = statuses.filter(pc.field("status") == "eligible").select(["client_id"])
            pq.write_table(eligible, eligible_file(run, bucket))
            counts = statuses["status"].value_counts().to_pylist()
            clients_by_status.update({row["values"]: row["counts"] for row in counts})
        run.note("funnel", funnel(rule, clients_by_status))
        if not clients_by_status["eligible"]:
            raise BanksomError(_nobody_passes(run, db, partials))


def _nobody_passes(run: Run, db: Database, partials: Partials) -> str:
    about = "about " if partials.buckets > 1 else ""
    suggestions = suggest_rules(db, partials, run.month, run.settings.eligibility)
    return "\n".join(
        [
            f"No client is eligible as of {run.month}: nobody passes the filter.",
            *(f"  {step['clients']:>10,}  {step['step']}" for step in run.notes()["funnel"]),
            "Set other thresholds under [eligibility] in banksom.toml. These would work:",
            *(f"  {describe_rule(rule)}  ({about}{count:,} pass)" for rule, count in suggestions),
        ]
    )
