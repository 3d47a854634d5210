"""The evidence of `banksom.validity.choose_k` as pictures."""

from typing import Any, NamedTuple

from banksom.report.charts import curve_by_k, votes_by_k

CURVES = {
    "likelihood": (
        "Fit of the mixture",
        "Log-likelihood, less a cost a segment. Higher is better.",
    ),
    "gap": ("Gap statistic", "Tightness, against that of data without groups."),
    "elbow": ("Elbow", "Share of the variance left. Look for a bend."),
    "silhouette": ("Silhouette", "Separation of the segments. Higher is better."),
    "jump": ("Dendrogram jump", "Rise to the next merge. Higher is better."),
    "stability": ("Stability", "Agreement between halves of the clients. Higher is better."),
}


class Plot(NamedTuple):
    title: str
    caption: str
    picture: bytes


def k_plots(evidence: dict[str, Any], used: int) -> list[Plot]:
    """One for each criterion that was measured, and for the vote."""
    plots = []
    for key, (title, caption) in CURVES.items():
        curve = evidence.get(key)
        if curve and any(value is not None for value in curve["values"]):
            errors = curve.get("standard_errors")
            picture = curve_by_k(curve["ks"], curve["values"], used, curve["k"], errors)
            plots.append(Plot(title, caption, picture))
    picture = votes_by_k(evidence["candidates"], evidence["votes"], used)
    return [*plots, Plot("Votes", _tally(evidence), picture)]


def _tally(evidence: dict[str, Any]) -> str:
    criteria, votes = len(evidence["ballots"]), sum(evidence["votes"])
    if votes == criteria:
        return f"The votes of {votes} criteria."
    return (
        f"The votes of {votes} criteria. Another {criteria - votes} chose no number from "
        f"{evidence['candidates'][0]} to {evidence['candidates'][-1]}."
    )
