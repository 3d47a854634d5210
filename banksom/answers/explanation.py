"""All that the published months say about one client."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from banksom.answers.month import features_file
from banksom.answers.reasons import Change, Explainer, Reason
from banksom.catalogue import feature_name
from banksom.catalogue.features import TENURE
from banksom.errors import BanksomError
from banksom.io.database import Database, connect
from banksom.modelling.margins import Choice, choices, closest_call
from banksom.modelling.model import Model
from banksom.modelling.storage import load_model
from banksom.months import Month
from banksom.settings.features import Eligibility, Features
from banksom.settings.resources import Resources
from banksom.workspace.models import MODEL_FILE
from banksom.workspace.results import LABELS_FILE, NOT_ELIGIBLE_FILE, PROFILES_FILE, Published

ABSENT = "absent"
"""The status in a month whose window holds no row of the client."""


@dataclass(frozen=True)
class Label:
    """A client's row of one month's labels.parquet."""

    month: str
    status: str = ABSENT
    segment: int | None = None
    segment_name: str | None = None
    confidence: float | None = None
    previous_segment: int | None = None
    provisional_segment: int | None = None


@dataclass(frozen=True)
class RunnerUp:
    segment: int
    segment_name: str


@dataclass(frozen=True)
class Move:
    month: str
    """The published month before."""
    segment: int
    segment_name: str | None
    by_new_model: bool
    """Whether this month's model gives that month's behaviour another segment than it had."""
    changes: list[Change]


@dataclass(frozen=True)
class Shortfall:
    """Why a client is not eligible. Release 0.1.0 recorded the rule alone."""

    setting: str
    rule: str
    months_passed: int | None = None
    kind: str | None = None
    months_as_client: int | None = None
    last_payment: str | None = None
    provisional_months: int | None = None
    provisional_agreement: float | None = None


@dataclass(frozen=True, kw_only=True)
class Explanation(Label):
    client_id: str
    model: str
    window: tuple[str, str]
    """The first and last month that the values cover."""
    runner_up: RunnerUp | None = None
    margin: float | None = None
    """The squared distance to the runner-up's centre, less that to the segment's."""
    reasons: list[Reason] = field(default_factory=list)
    move: Move | None = None
    not_eligible: Shortfall | None = None
    history: list[Label]
    notes: list[str] = field(default_factory=list)


def explain_client(months: list[Published], client_id: str) -> Explanation:
    """As of the last of `months`."""
    month, manifest = months[-1], months[-1].manifest
    with connect(Resources()) as db:
        client = _Client(db, client_id)
        history = [client.label(each) for each in months]
        if all(label.status == ABSENT for label in history):
            raise client.unknown(month)
        answer = Explanation(
            **vars(history[-1]),
            client_id=client_id,
            model=manifest.model.id,
            window=(str(month.month - (manifest.model.horizon - 1)), manifest.month),
            history=history,
        )
        if answer.status == ABSENT:
            return answer
        if answer.segment is None:
            return replace(answer, not_eligible=client.shortfall(month, answer.status))
        return _with_reasons(answer, client, months)


def _with_reasons(answer: Explanation, client: "_Client", months: list[Published]) -> Explanation:
    month, manifest = months[-1], months[-1].manifest
    needed = (features_file(manifest.model.horizon), PROFILES_FILE, MODEL_FILE)
    if lost := [name for name in needed if not (month.folder / name).exists()]:
        return replace(answer, notes=[f"The reasons need {lost[0]}, which {month.month} lacks."])
    model = load_model(month.folder / MODEL_FILE)
    values = client.features(month, model)
    if values is None or (made := choices(model, values))[0].segment != answer.segment:
        raise BanksomError(
            f"The features in {month.folder} do not give the published segment, so one of its "
            "files is damaged. Restore the folder from a backup."
        )
    features = Features.model_validate(manifest.settings["features"])
    catalogue = features.catalogue.adding(manifest.found_features)
    explainer = Explainer(catalogue, features.money_scale, month.verified(PROFILES_FILE))
    choice, notes = closest_call(made), []
    rival = int(choice.segments[choice.runner_up])
    if values.get(TENURE, [np.inf])[0] < model.horizon and TENURE in choice.model.features:
        notes.append(
            f"The client has been here for {values[TENURE][0]:.0f} months, so the model scales "
            f"their totals up to {model.horizon}."
        )
    if merged := [number for number, into in model.merges.items() if into == answer.segment]:
        numbers = " and ".join(map(str, merged))
        notes.append(f"Segment {answer.segment} also holds what the model numbers {numbers}.")
    return replace(
        answer,
        runner_up=RunnerUp(rival, manifest.names.shown[rival]),
        margin=choice.margin(choice.runner_up),
        reasons=explainer.reasons(choice, values),
        move=_move(answer, client, months, explainer, made, values),
        notes=notes,
    )


def _move(
    answer: Explanation,
    client: "_Client",
    months: list[Published],
    explainer: Explainer,
    made: list[Choice],
    values: pd.DataFrame,
) -> Move | None:
    """As in migration.csv, a segment that has only changed its number is no move."""
    continues = {each.continues: each.segment for each in months[-1].manifest.segments}
    last = answer.history[-2] if len(months) > 1 else None
    if not (last and last.segment):
        return None
    # A month that was published out of order took its numbers from another.
    is_carried = last.segment == answer.previous_segment
    if (carried := continues.get(last.segment) if is_carried else last.segment) == answer.segment:
        return None
    is_new_model = months[-2].manifest.model.id != answer.model
    move = Move(last.month, last.segment, last.segment_name, is_new_model, [])
    if (before := client.features(months[-2], made[0].model)) is None:
        return move
    then = choices(made[0].model, before)
    move = replace(move, by_new_model=then[0].segment != carried)
    if then[0].segment == answer.segment:
        return move
    is_inside_split = len(made) == len(then) == 2 and made[1].model is then[1].model
    level = int(is_inside_split)
    return replace(move, changes=explainer.changes(made[level], then[level].own, before, values))


@dataclass(frozen=True)
class _Client:
    """Reads one client's rows. Hashing the files would take too long, so their sizes must do."""

    db: Database
    id: str

    def row(self, month: Published, name: str) -> dict[str, Any]:
        self.db.view("result", [month.of_published_size(name)])
        return next(iter(self.db.arrow("answers/client", client_id=self.id).to_pylist()), {})

    def label(self, month: Published) -> Label:
        row = self.row(month, LABELS_FILE)
        return Label(str(month.month), **{k: v for k, v in row.items() if k != "client_id"})

    def features(self, month: Published, model: Model) -> pd.DataFrame | None:
        """None if the month lacks some that the model reads."""
        name = features_file(model.horizon)
        row = self.row(month, name) if (month.folder / name).exists() else {}
        values = {feature_name(column): value for column, value in row.items()}
        if not values.keys() >= {*model.features}:
            return None
        return pd.DataFrame([[values[each] for each in model.features]], columns=model.features)

    def shortfall(self, month: Published, status: str) -> Shortfall:
        rule = Eligibility.model_validate(month.manifest.settings["eligibility"])
        inflow = f"credits of at least {rule.min_inflow:,.10g}"
        setting, words, passed = {
            "too_few_months": ("months", "a transaction", "months_active"),
            "low_inflow": ("min_inflow", inflow, "months_with_inflow"),
            "few_debits": (
                "min_debits",
                f"{inflow} and at least {rule.min_debits} debit(s)",
                "good_months",
            ),
        }[status]
        setting = "min_months" if setting == "months" and rule.min_months else setting
        span = f"{rule.months_to_pass} of the last {rule.months} months"
        found = Shortfall(f"eligibility.{setting}", f"{words} in {span}")
        if not (month.folder / NOT_ELIGIBLE_FILE).exists():
            return found
        row = self.row(month, NOT_ELIGIBLE_FILE)
        idle, months = row["months_since_payment"], row["provisional_months"]
        months = months and min(months, month.manifest.model.horizon)
        agreement = {each.months: each.agreement for each in month.manifest.provisional}
        return replace(
            found,
            months_passed=row[passed],
            kind=row["kind"],
            months_as_client=row["months_as_client"],
            last_payment=None if idle is None else str(Month(month.month.index - idle)),
            provisional_months=months,
            provisional_agreement=agreement.get(months),
        )

    def unknown(self, month: Published) -> BanksomError:
        self.db.view("result", [month.folder / LABELS_FILE])
        alike = self.db.arrow("answers/respelled", client_id=self.id)["client_id"].to_pylist()
        hint = f" Did you mean {' or '.join(map(repr, alike))}?" if alike else ""
        return BanksomError(f"No month up to {month.month} has a client with this id.{hint}")
