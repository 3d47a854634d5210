import json
import shutil
import subprocess
import sys
from dataclasses import asdict
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from banksom.answers.explanation import explain_client
from banksom.answers.month import published_up_to
from banksom.catalogue import STANDARD, feature_name
from banksom.errors import BanksomError
from banksom.modelling.storage import load_model
from tests.commands import command_environment
from tests.modelling.mixed_bank import MixedBank
from tests.stages import ONE_FIT, segment

MODELS = {
    "a mixture, split and merged": {"recipe": "mixture", "split": {"1": 2}, "merge": [[4, 5]]},
    "thesis": {"recipe": "thesis"},
}


def squared(model, rows):
    points = model.cut.transform(model.preparation.apply(rows))
    return cdist(points, model.cut.centres, "sqeuclidean")


def pair(model, row, own, rival):
    """The model or the split that decides between two segments, and its two centres."""
    wholes = [model.part_of.get(number, number) for number in (own, rival)]
    if wholes[0] == wholes[1]:
        model, wholes = model.splits[wholes[0]], [own, rival]
    owners, distances = model.merged(model.cut.clusters), squared(model, row)[0]
    return model, [np.where(owners == whole, distances, np.inf).argmin() for whole in wholes]


@pytest.mark.parametrize("settings", MODELS.values(), ids=MODELS)
def test_the_reasons_are_the_models_own(tmp_path, settings):
    bank = MixedBank(400, months=18, separation=0.7)
    before, now = bank.features(12, 12), bank.features(12)
    for month, table in {"2025-11": before, "2025-12": now}.items():
        model = {"k": 5, "refit": "never", **settings}
        result = segment(tmp_path, table, month, **ONE_FIT, model=model)
    model, labels = load_model(result.folder / "model.json"), result.labels
    means, months = now.groupby(labels["segment"]).mean(), published_up_to(tmp_path, None)
    moved = labels.index[labels["segment"] != labels["previous_segment"]]
    unsure = labels.sort_values("confidence").groupby("segment").head(2).index
    profiles = pd.read_csv(result.folder / "profiles.csv").query("mean != mean")
    withheld = {(each.segment, feature_name(each.feature)) for each in profiles.itertuples()}
    deciders, checked = set(), 0

    for client in [*moved[:4], *unsure]:
        answer, row = explain_client(months, client), now.loc[[client]]
        own, rival = answer.segment, answer.runner_up.segment
        assert own == labels.loc[client, "segment"] != rival
        decider, centres = pair(model, row, own, rival)
        deciders.add(id(decider))

        def margin(rows, decider=decider, centres=centres):
            return np.diff(squared(decider, rows)[:, centres]).mean()

        assert answer.margin == pytest.approx(margin(row), abs=1e-3) and answer.margin > 0
        assert sum(each.contribution for each in answer.reasons) == pytest.approx(answer.margin)
        for reason in answer.reasons[:-2]:
            # Give the client each segment's values in that topic, and see what the margin loses.
            topic = [name for name in now if STANDARD.topic_of(name).label == reason.topic]
            ends = pd.concat([row.assign(**means.loc[number, topic]) for number in (own, rival)])
            name = reason.feature
            if not withheld & {*product((own, rival), topic)}:
                checked += 1
                assert reason.contribution == pytest.approx(margin(row) - margin(ends), abs=1e-3)
                assert [reason.client, reason.segment, reason.runner_up] == pytest.approx(
                    [row[name].item(), *means.loc[[own, rival], name]]
                )

        assert (answer.move is not None) == (client in moved)
        if answer.move:
            assert answer.move.segment == labels.loc[client, "previous_segment"]
            assert answer.move.changes and not answer.move.by_new_model
            for change in answer.move.changes:
                values = [table.loc[client, change.feature] for table in (before, now)]
                assert [change.before, change.now] == values and values[0] != values[1]
        json.dumps(asdict(answer), allow_nan=False)
    assert len(moved) >= 4 and checked > 30 and len(deciders) == 1 + len(model.splits)


def test_a_move_that_a_new_model_made_is_not_put_down_to_the_client(tmp_path):
    table = MixedBank(300).features(12)
    for month, k in {"2025-11": 5, "2025-12": 2}.items():
        result = segment(tmp_path, table, month, **ONE_FIT, model={"k": k, "recipe": "kmeans"})
    gone = result.labels["previous_segment"].isin(result.manifest.matching.gone)
    move = explain_client(published_up_to(tmp_path, None), gone.idxmax()).move
    assert move.by_new_model and not move.changes


def test_the_command_answers_without_the_heavy_libraries(two_months):
    heavy = {"prefect", "great_expectations", "numba", "matplotlib", "sklearn"}
    program = f"""
import sys, banksom.cli
try: banksom.cli.main()
finally: assert not {heavy} & sys.modules.keys()"""
    arguments = ["explain", "007", "--workspace", two_months]
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments],
        env=command_environment(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Client 007, as of 2025-06: segment" in done.stdout
    assert "cover 2025-02 to 2025-06" in done.stdout and "runner-up" in done.stdout


def test_a_client_without_a_segment_is_told_the_rule(command, two_months):
    def ask(client, *options):
        return command("explain", client, "--workspace", two_months, *options)

    joiner = json.loads(ask("joiner", "--json"))
    assert (joiner["segment"], joiner["status"], joiner["reasons"]) == (None, "too_few_months", [])
    assert [each["month"] for each in joiner["history"]] == ["2025-05", "2025-06"]
    assert f"last 4 months point to segment {joiner['provisional_segment']}" in ask("joiner")
    assert "last 3 months" in (may := ask("joiner", "--as-of", "2025-05")) and "2025-06" not in may

    leaver = ask("leaver")
    assert "a transaction in 5 of the last 5 months" in leaver and "had that in 3" in leaver
    assert "last payment was in 2025-04" in leaver and "provisional" not in leaver
    with pytest.raises(BanksomError, match="Did you mean '007'"):
        ask("7")


def test_damage_is_named(command, two_months, tmp_path):
    copy = shutil.copytree(two_months, tmp_path / "copy", symlinks=True)
    (copy / "results/2025-06/features_l5m.parquet").write_bytes(b"PAR1")
    with pytest.raises(BanksomError, match=r"features_l5m\.parquet is missing or damaged"):
        command("explain", "007", "--workspace", copy)


def test_a_month_of_the_release_is_explained_as_far_as_its_files_go(command, released):
    labels = pd.read_parquet(released / "results/2025-05/labels.parquet")
    firsts = labels.groupby("status").head(1)
    assert len(firsts) > 2
    for row in firsts.itertuples():
        said = command("explain", row.client_id, "--workspace", released)
        assert ("The rule asks" if pd.isna(row.segment) else row.segment_name) in said
