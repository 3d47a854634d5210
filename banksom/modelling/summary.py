"""The sentences on segments and their stability that close a run."""

from typing import Any


def summary_lines(manifest: dict[str, Any]) -> list[str]:
    return [*map(_segment_line, manifest["segments"]), *_stability_lines(manifest["stability"])]


def _segment_line(segment: dict[str, Any]) -> str:
    return f"Segment {segment['segment']}: {segment['clients']:,} clients ({segment['share']:.1%})"


def _stability_lines(stability: dict[str, Any]) -> list[str]:
    figures = [
        f"{stability[f'between_{what}']:.2f} between {what}"
        for what in ("samples", "horizons")
        if stability[f"between_{what}"] is not None
    ]
    if not figures:
        return ["Stability was not measured: that takes a second sample or horizon."]
    return [f"Stability (adjusted Rand; 1 is the same, 0 is chance): {', '.join(figures)}."]
