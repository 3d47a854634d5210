"""What an analyst would write instead: one query for the flows of three windows, then k-means.

    python benchmarks/analyst.py FILE...

The files are the twelve months of the longest window. It checks nothing, reads no balance, and
keeps nothing for the next month.
"""

import sys
import tempfile
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

CHANNELS = ["ussd", "app", "inet", "do", "so", "cw", "pos", "cnp", "branch", "elec", "air"]
FLOWS = {"credit": "amount > 0", "debit": "amount < 0"}
FLOWS |= {channel: f"amount < 0 and type = '{channel}'" for channel in CHANNELS}


def main(*files):
    starts = {
        months: date.fromisoformat(f"{Path(files[-months]).stem}-01") for months in (3, 6, 12)
    }
    columns = [
        f"coalesce({total} filter ({flow} and timestamp >= '{start}'), 0)::float"
        f" as {kind}_{name}_{months}"
        for months, start in starts.items()
        for name, flow in FLOWS.items()
        for kind, total in {"value": "sum(abs(amount))", "count": "count(*)"}.items()
    ]
    query = f"select client_id, {', '.join(columns)} from read_parquet(?) group by client_id"
    with tempfile.TemporaryDirectory() as spill:
        db = duckdb.connect(config={"temp_directory": spill})
        features = db.execute(query, [files]).df().set_index("client_id")
    points = StandardScaler().fit_transform(np.log1p(features.filter(like="_12")))
    print(np.bincount(KMeans(5, random_state=0).fit_predict(points)))


if __name__ == "__main__":
    main(*sys.argv[1:])
