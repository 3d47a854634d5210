"""Some clients' partials, read once for all the windows and put in order of client.

The features' many sums take half as long when each client's months lie together.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from banksom.io.database import Database, sql_text
from banksom.months import Month

BATCH_ROWS = 1 << 14


class ClientMonths:
    def __init__(self, db: Database, files: Sequence[Path], clients: pa.ChunkedArray) -> None:
        db.view("stored_partials", files)
        db.connection.execute("set arrow_output_version = '1.5'")  # money leaves as 64 bits
        ends = pc.min_max(clients).as_py()
        stored = db.connection.sql(sql_text("features/client_range"), params=ends)
        self._rows = stored.to_arrow_table(BATCH_ROWS).combine_chunks()
        places = pc.index_in(self._rows["client_id"], value_set=clients).fill_null(-1).to_numpy()
        self._order = np.argsort(places, kind="stable")[np.count_nonzero(places < 0) :]

    def since(self, first: Month) -> pa.RecordBatchReader:
        """The rows of the chosen clients from this month on. They can be read once."""
        order = self._order[self._rows["month_index"].to_numpy()[self._order] >= first.index]
        batches = (
            pc.take(rows, order[start : start + BATCH_ROWS], boundscheck=False)
            for rows in self._rows.to_batches()  # there is one at most
            for start in range(0, len(order), BATCH_ROWS)
        )
        return pa.RecordBatchReader.from_batches(self._rows.schema, batches)
