"""Drift: what it means for those who use the segments, and its measures beside their limits."""

from banksom.records import DriftReport
from banksom.report.facts import Facts, View, month_name
from banksom.report.formats import listed
from banksom.tracking.drift import FLOORS

FEATURES_SHOWN = 5
FEATURES_NAMED = 2
MEANINGS = {
    "sizes": "The segments have grown or shrunk by more than usual.",
    "distance": "Clients fit their segments less well than they did.",
    "agreement": "A fresh fit groups the clients differently.",
}


def drift(facts: Facts) -> View | None:
    found = facts.manifest.drift
    if not found:
        return None
    features = list(found.features.items())[:FEATURES_SHOWN]
    return {
        **vars(found),
        "floors": FLOORS,
        "features": [(facts.describe(name), index) for name, index in features],
        "scale": 1.1 * max([found.feature_limit, *found.features.values()]),
        "warning": _warning(facts, found) if found.drifted else None,
    }


def _warning(facts: Facts, found: DriftReport) -> View:
    exceeded = [each.measure for each in found.measures if each.exceeded]
    sentences = [MEANINGS[measure] for measure in exceeded if measure in MEANINGS]
    if "features" in exceeded:
        sentences.insert(0, f"Habits have changed, most of all {_changed_habits(facts, found)}.")
    model = facts.manifest.model
    if model.refitted:
        headline = "Behaviour has drifted, and the segments were fitted to it afresh."
        sentences.append("Read the cards again before you repeat a campaign.")
    else:
        since = f"Behaviour has drifted since {month_name(model.month)}"
        if exceeded == ["features"]:
            headline = f"{since}, but not the segments' sizes or fit."
            sentences.append("That matters only to a campaign that rests on those habits.")
        else:
            headline = f"{since}, and the segments may be out of date."
            sentences.append("Before a campaign, read its segment's card, which is of this month.")
        sentences.append(_what_follows(facts))
    return {"headline": headline, "text": " ".join(sentences)}


def _changed_habits(facts: Facts, found: DriftReport) -> str:
    moved = [name for name, index in found.features.items() if index > found.feature_limit]
    topic_of, by_topic = facts.catalogue.topic_of, dict[str, str]()
    for name in sorted(moved, key=lambda name: not topic_of(name).is_plain(name)):
        by_topic.setdefault(topic_of(name).label, f"“{facts.describe(name)}”")
    return listed([*by_topic.values()][:FEATURES_NAMED])


def _what_follows(facts: Facts) -> str:
    policy, candidate = facts.settings.model.refit, facts.manifest.candidate
    if candidate:
        return f"A new model, the candidate {candidate.id}, awaits a decision."
    if policy == "always":
        return "A new model replaces this one next month."
    if policy != "on-drift":
        return "No new model comes until someone asks for it."
    return "If the drift lasts and the data supports a new model, one comes next month."
