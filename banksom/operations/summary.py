"""The lines that close a run."""

from banksom.modelling.summary import summary_lines
from banksom.operations.freshness import Manifest


def closing_lines(manifest: Manifest) -> list[str]:
    seen, eligible = manifest["funnel"][0]["clients"], manifest["funnel"][-1]["clients"]
    return [
        f"As of {manifest['month']}: {eligible:,} of {seen:,} clients segmented, "
        f"{seen - eligible:,} not eligible.",
        *summary_lines(manifest),
    ]
