"""The clients of a run, and which of them are eligible."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.features.activity import Activity
from banksom.features.eligibility import describe_rule, funnel, suggest_rules, view_statuses
from banksom.features.partials import Partials
from banksom.io.database import connect
from banksom.io.parquet import parquet_writer
from banksom.months import Month
from banksom.records import FunnelStep, StageResult
from banksom.reuse import reused, reusing
from banksom.settings import Settings
from banksom.settings.resources import Resources
from banksom.workers import spread
from banksom.workspace.results import NOT_ELIGIBLE_FILE

FEWEST_GOOD_MONTHS = 3
"""A joiner needs so many for a provisional segment."""


@dataclass(frozen=True)
class Clients(StageResult):
    statuses: Path
    """The longest window's clients: `client_id`, `status` (`eligible`, or why not) and, for a
    joiner who is to get a provisional segment, the `provisional_months` that it rests on."""
    eligible: list[Path]
    """The eligible `client_id`s of each bucket, in order."""
    funnel: list[FunnelStep]


def select_clients(
    settings: Settings, partials: Partials, as_of: Month, folder: Path, work: Path
) -> Clients:
    """Also writes in `folder` how far each of the others is from being eligible."""
    rule, window = settings.eligibility, as_of.window(settings.longest_window)
    statuses_file = work / "clients.parquet"
    eligible_files = [work / f"eligible-{bucket}.parquet" for bucket in range(partials.buckets)]
    counts: Counter[tuple[str, str | None]] = Counter()

    def judge(bucket: int, resources: Resources) -> pa.Table:
        with reused(connect, resources, work) as db:
            view_statuses(db, Activity(partials, bucket, window), rule)
            return db.arrow(
                "features/left_out",
                as_of=as_of.index,
                first_known_month=min(partials.folders).index - bool(partials.opening),
                fewest_good_months=FEWEST_GOOD_MONTHS,
                bucket=bucket,
            )

    with (
        reusing(),
        parquet_writer(statuses_file) as write,
        parquet_writer(folder / NOT_ELIGIBLE_FILE) as write_others,
    ):
        by_bucket = spread("eligibility", judge, range(partials.buckets), settings.resources)
        for statuses, eligible_file in zip(by_bucket, eligible_files, strict=True):
            write(statuses)
            is_eligible = pc.field("status") == "eligible"
            pq.write_table(statuses.filter(is_eligible).select(["client_id"]), eligible_file)
            write_others(statuses.filter(~is_eligible).drop_columns("bucket"))
            groups = pa.TableGroupBy(statuses, ["status", "kind"]).aggregate([([], "count_all")])
            counts.update({(g["status"], g["kind"]): g["count_all"] for g in groups.to_pylist()})
        steps = funnel(rule, counts)
        if not steps[-1].clients:
            about = "about " if partials.buckets > 1 else ""
            with connect(settings.resources, work) as db:
                looser = suggest_rules(db, partials, as_of, rule)
            lines = [
                f"No client is eligible as of {as_of}: nobody passes the filter.",
                *(f"  {step.clients:>10,}  {step.step}" for step in steps),
                "Set other thresholds under [eligibility] in banksom.toml. These would work:",
                *(f"  {describe_rule(other)}  ({about}{count:,} pass)" for other, count in looser),
            ]
            raise BanksomError("\n".join(lines))
    return Clients(statuses_file, eligible_files, steps)
