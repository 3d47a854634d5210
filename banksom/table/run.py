"""From a file to a folder of results."""

import json
import tempfile
from pathlib import Path
from typing import Any

from banksom.cluster.threads import single_threaded_blas
from banksom.errors import BanksomError
from banksom.io.spreadsheet import write_csv
from banksom.paths import printable
from banksom.settings.source import FileFormat
from banksom.table.clustering import cluster_rows
from banksom.table.columns import read_columns
from banksom.table.options import Options
from banksom.table.report import write_report
from banksom.table.space import Space
from banksom.table.summary import Result, labels_table, profiles_table, summarise

FILES = ("labels.csv", "profiles.csv", "report.html", "summary.json")


def cluster_table(
    path: Path, out: Path, options: Options, file_format: FileFormat | None = None
) -> dict[str, Any]:
    """Write FILES into `out`, once all of them are ready, and return the summary."""
    if path.resolve() in [(out / name).resolve() for name in FILES]:
        raise BanksomError(f"The results would overwrite {path}. Give another --out.")
    columns = read_columns(path, file_format or FileFormat(), options)
    with single_threaded_blas():
        space = Space(columns, options)
        result = Result(printable(path.name), options, columns, space, cluster_rows(space, options))
        separated, profiles = result.separation(), profiles_table(result)
        summary = summarise(result, separated)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out, prefix=".writing-") as folder:
            draft = Path(folder)
            write_csv(labels_table(result), draft / "labels.csv")
            write_csv(profiles, draft / "profiles.csv")
            write_report(draft / "report.html", result, summary, profiles, separated)
            (draft / "summary.json").write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
            for name in FILES:
                (draft / name).replace(out / name)
    except OSError as error:
        raise BanksomError(
            f"The results cannot be written to {out}: {error.strerror}. Give another --out."
        ) from None
    return summary
