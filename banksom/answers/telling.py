"""An explanation as lines for a terminal."""

from collections.abc import Iterator
from itertools import groupby

from banksom.answers.explanation import ABSENT, Explanation, Label, Move, Shortfall
from banksom.report.formats import DASH, percent, rounded
from banksom.workspace.manifest import Manifest


def tell(answer: Explanation, manifest: Manifest) -> Iterator[str]:
    yield f"Client {answer.client_id}, as of {answer.month}: {_standing(answer)}."
    if answer.status == "outlier":
        yield "Their totals are so extreme that such clients are left out of the model's training."
    if answer.not_eligible:
        yield from _shortfall(answer, answer.not_eligible, manifest)
    if answer.runner_up:
        yield from _reasons(answer, manifest)
    yield from answer.notes
    if answer.move:
        yield from _move(answer, answer.move, manifest)
    yield "\nHistory"
    rows = []
    for words, labels in groupby(answer.history, lambda label: _standing(label, is_brief=True)):
        months = [label.month for label in labels]
        rows.append([" to ".join(dict.fromkeys([months[0], months[-1]])), words])
    yield from _table(rows, texts=2)


def _standing(label: Label, is_brief: bool = False) -> str:
    if label.segment:
        confidence = "" if is_brief else f" (confidence {percent(label.confidence)})"
        return f"segment {label.segment}, {label.segment_name}{confidence}"
    if label.provisional_segment:
        return f"not eligible yet, provisionally segment {label.provisional_segment}"
    if label.status == ABSENT:
        return "no transaction in the window"
    return f"not eligible ({label.status})"


def _shortfall(answer: Explanation, missed: Shortfall, manifest: Manifest) -> Iterator[str]:
    met = "" if missed.months_passed is None else f" They had that in {missed.months_passed}."
    yield f"The rule asks for {missed.rule} ({missed.setting}).{met}"
    if missed.kind == "leaver":
        last = missed.last_payment
        when = f"their last payment was in {last}" if last else "the window holds no payment"
        yield f"They have left or gone quiet: {when}."
    elif missed.kind == "joiner":
        yield f"They are too new: {answer.month} is their month {missed.months_as_client}."
    if number := answer.provisional_segment:
        yield (
            f"Their last {missed.provisional_months} months point to segment {number}, "
            f"{manifest.names.shown[number]}."
        )
    if missed.provisional_agreement is not None:
        yield (
            f"In a trial on established clients, {percent(missed.provisional_agreement)} of the "
            "segments from that many months were right."
        )


def _reasons(answer: Explanation, manifest: Manifest) -> Iterator[str]:
    assert answer.runner_up
    own, rival = answer.segment, answer.runner_up.segment
    yield f"The runner-up is segment {rival}, {answer.runner_up.segment_name}."
    period = " to ".join(dict.fromkeys(answer.window))
    yield f"\nWhy {own} and not {rival}. All values cover {period}."
    rows = [["", "Client", f"Segment {own}", f"Segment {rival}", "Bank", "Points"]]
    for each in answer.reasons:
        values = each.client, each.segment, each.runner_up, each.bank
        cells = [_amount(value, each.unit, manifest) if each.unit else "" for value in values]
        rows.append([each.description or each.topic, *cells, f"{each.contribution:+z.2f}"])
    yield from _table([*rows, ["Margin", "", "", "", "", f"{answer.margin:+.2f}"]])
    yield "Segments and the bank show means. A line's points are those of its whole topic, and"
    yield f"count for segment {own} if above 0. The head start is the margin of a client halfway."


def _move(answer: Explanation, move: Move, manifest: Manifest) -> Iterator[str]:
    yield f"\nIn {move.month} they were in segment {move.segment}, {move.segment_name}."
    if move.by_new_model:
        yield "The model has changed since, and draws its segments differently."
    if move.changes:
        months = manifest.model.horizon
        yield f"What changed, over the {months} month(s) up to each:"
        rows = [["", move.month, answer.month, "Points"]]
        for each in move.changes:
            cells = [_amount(value, each.unit, manifest) for value in (each.before, each.now)]
            rows.append([each.description, *cells, f"{each.contribution:+.2f}"])
        yield from _table(rows)


def _amount(value: float | None, unit: str, manifest: Manifest) -> str:
    if value is None:
        return DASH
    if unit in ("share", "flag"):
        return percent(value, 1)
    text = rounded(value) if abs(value) < 100 else f"{value:,.0f}"
    currency = manifest.settings["report"].get("currency", "")
    return f"{currency} {text}".strip() if unit == "money" else text


def _table(rows: list[list[str]], texts: int = 1) -> Iterator[str]:
    """The first `texts` columns are set to the left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.ljust(width) if place < texts else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield "  " + "  ".join(cells).rstrip()
