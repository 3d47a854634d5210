"""The evidence of `banksom.validity.choose_k` as pictures."""

from typing import Any

from banksom.report.charts import curve_by_k, votes_by_k

CURVES = {
    "gap": ("Gap statistic", "Tightness, against that of data without groups."),
    "elbow": ("Elbow", "Share of the variance left. Look for a bend."),
    "silhouette": ("Silhouette", "Separation of the segments. Higher is better."),
    "jump": ("Dendrogram jump", "Rise to the next merge. Higher is better."),
    "stability": ("Stability", "Agreement between samples. Higher is better."),
}


def k_plots(evidence: dict[str, Any], used: int) -> list[dict[str, Any]]:
    """A `title`, `caption` and `picture` for each criterion that was measured, and for the vote."""
    plots = []
    for key, (title, caption) in CURVES.items():
        curve = evidence.get(key)
        if curve and any(value is not None for value in curve["values"]):
            errors = curve.get("standard_errors")
            picture = curve_by_k(curve["ks"], curve["values"], used, curve["k"], errors)
            plots.append({"title": title, "caption": caption, "picture": picture})
    picture = votes_by_k(evidence["candidates"], evidence["votes"], used)
    caption = f"How many of {len(evidence['ballots'])} criteria prefer each number."
    return [*plots, {"title": "Votes", "caption": caption, "picture": picture}]
