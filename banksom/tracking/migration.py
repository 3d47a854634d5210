"""migration.csv: who stayed, moved, entered and left since the previous month."""

from pathlib import Path

import numpy as np
import pandas as pd

from banksom.modelling.model import Segments
from banksom.records import Migration
from banksom.workspace.results import Published

MOVES = ("stayed", "moved", "entered", "left")


def write_migration(
    previous: Published | None,
    segments: Segments,
    earlier: Segments,
    continues: dict[int, int],
    file: Path,
) -> Migration | None:
    """To stay is to be in the segment that carries one's last on, whatever its number."""
    rows = []
    if previous:
        pairs = pd.DataFrame({"then": earlier, "now": segments}).value_counts(sort=False)
        for then, now, clients in pairs.reset_index().to_numpy().tolist():
            move = "entered" if not then else "stayed" if continues.get(now) == then else "moved"
            rows.append((then or None, now, move, clients))
        for entry in previous.manifest.segments:
            if left := entry.clients - np.count_nonzero(earlier == entry.segment):
                rows.append((entry.segment, None, "left", left))
    table = pd.DataFrame(rows, columns=["previous_segment", "segment", "move", "clients"])
    table = table.astype({"previous_segment": "Int16", "segment": "Int16"})
    table = table.sort_values(["previous_segment", "segment"])
    table.to_csv(file, index=False)

    totals = {move: int(table.loc[table["move"] == move, "clients"].sum()) for move in MOVES}
    in_both = totals["stayed"] + totals["moved"]
    kept_share = totals["stayed"] / in_both if in_both else None
    return Migration(str(previous.month), **totals, kept_share=kept_share) if previous else None
