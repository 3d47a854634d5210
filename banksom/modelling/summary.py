"""The sentences on the segments, and on how far to trust them, that close a run."""

from collections.abc import Iterator
from typing import Any

Manifest = dict[str, Any]


def summary_lines(manifest: Manifest) -> list[str]:
    return [
        *_segment_lines(manifest),
        _stability_line(manifest["stability"]),
        *_evidence_lines(manifest),
        _model_line(manifest["model"]),
        *_matching_lines(manifest),
        *_migration_lines(manifest),
    ]


def _segment_lines(manifest: Manifest) -> Iterator[str]:
    names = manifest.get("names", {}).get("shown", {})
    for segment in manifest["segments"]:
        name = names.get(str(segment["segment"]))
        title = f"Segment {segment['segment']}" + (f", {name}" if name else "")
        weak = f"; weak (Jaccard {segment['jaccard']:.2f})" if segment["weak"] else ""
        yield f"{title}: {segment['clients']:,} clients ({segment['share']:.1%}){weak}"


def _stability_line(stability: Manifest) -> str:
    figures = [
        f"{stability[f'between_{what}']:.2f} between {what}"
        for what in ("samples", "horizons")
        if stability[f"between_{what}"] is not None
    ]
    if not figures:
        return "Stability was not measured: that takes a second sample or horizon."
    return f"Stability (adjusted Rand; 1 is the same, 0 is chance): {', '.join(figures)}."


def _evidence_lines(manifest: Manifest) -> Iterator[str]:
    if support := manifest.get("support"):
        yield support["sentence"]
    if choice := manifest.get("k_choice"):
        yield choice["reason"]


def _model_line(model: Manifest) -> str:
    what = "A new model was fitted" if model["refitted"] else f"The model of {model['month']} stays"
    return f"{what}. {model['reason']}"


def _matching_lines(manifest: Manifest) -> Iterator[str]:
    if matching := manifest["matching"]:
        month = matching["month"]
        then = "this month's earlier run" if month == manifest.get("month") else month
        yield from (f"Segment {number} of {then} is gone." for number in matching["gone"])
        yield from (f"Segment {number} is new: {then} has no match." for number in matching["new"])
        for change in matching["renumbered"]:
            yield f"Segment {change['from']} of {then} is now number {change['to']}."


def _migration_lines(manifest: Manifest) -> Iterator[str]:
    if moves := manifest["migration"]:
        share = "" if moves["kept_share"] is None else f" ({moves['kept_share']:.1%})"
        yield (
            f"Since {moves['previous_month']}: {moves['stayed']:,} clients kept their segment"
            f"{share}, {moves['moved']:,} moved, {moves['entered']:,} entered and "
            f"{moves['left']:,} left."
        )
