"""A whole run on 3,000 small files, against the same rows in 15.

python benchmarks/small_files.py [--format csv|parquet]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from startup import CHECKOUT, python

from banksom.simulation import simulate

CLIENTS, MONTHS = 480, 12


def write_files(rows: pd.DataFrame, count: int, folder: Path, kind: str) -> Path:
    folder.mkdir()
    for number, positions in enumerate(np.array_split(np.arange(len(rows)), count)):
        write = getattr(rows.iloc[positions], f"to_{kind}")
        write(folder / f"{number:04}.{kind}", index=False)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv")
    kind = parser.parse_args().format
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        bank = simulate(root / "bank", CLIENTS, MONTHS)
        rows = pd.read_parquet(bank.folder / "transactions").astype({"type": str})
        times, labels = {}, []
        for count in (15, 3000):
            files, workspace = write_files(rows, count, root / str(count), kind), root / f"w{count}"
            times[count] = python(CHECKOUT, "-m", "banksom", "run", files, "--workspace", workspace)
            print(
                f"{count:>5} files: {times[count][0]:.1f} s, {times[count][1]:.1f} s of processor"
            )
            labels.append(pd.read_parquet(workspace / "results/2025-12/labels.parquet"))
        pd.testing.assert_frame_equal(*labels)
        ratio = times[3000][0] / times[15][0]
        print(f"{len(rows):,} rows get the same labels, in {ratio:.1f} times as long")


if __name__ == "__main__":
    main()
