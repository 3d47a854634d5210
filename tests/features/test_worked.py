"""The product and the plain reading, each against literal expected numbers."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from banksom.catalogue import STANDARD
from tests.features import plain
from tests.features.harness import read_features, read_statuses, run_product
from tests.features.worked import CASES, EVERY_FEATURE

DECEMBER = plain.month_of(date(2025, 12, 1))
ANYBODY = {"months": 3, "min_inflow": 0, "min_debits": 0, "min_months": 1}


def parse(client, ledger):
    rows = []
    for line in ledger.strip().splitlines():
        day, time, kind, amount, balance, *account = line.split()
        day = day if len(day) == 10 else f"2025-{day}"
        moment = datetime.fromisoformat(day if time == "-" else f"{day} {time}")
        account_id = " ".join([client, *account])
        rows.append(plain.Row(client, account_id, moment, Decimal(amount), kind, Decimal(balance)))
    return rows


LEDGERS = {case: parse(case, ledger) for case, (ledger, _) in CASES.items()}
QUALITY = {case: int(case == "everything") for case in CASES}


@pytest.fixture(scope="module", params=["product", "plain"])
def computed(request, tmp_path_factory):
    if request.param == "plain":
        return {
            case: plain.features(rows, DECEMBER, 3, quality_banking=QUALITY[case])
            for case, rows in LEDGERS.items()
        }
    rows = [row for ledger in LEDGERS.values() for row in ledger]
    run = run_product(
        tmp_path_factory.mktemp("worked"),
        rows + parse("august", "08-01 09:00 other 1 1"),
        DECEMBER,
        QUALITY,
        eligibility=ANYBODY,
        features={"horizons": [3]},
    )
    return read_features(run, 3).to_dict("index")


def test_every_feature_is_worked(computed):
    assert len(EVERY_FEATURE) == 125
    assert set(EVERY_FEATURE) == set(STANDARD) == set(computed["everything"])


@pytest.mark.parametrize("feature", EVERY_FEATURE)
def test_feature(computed, feature):
    assert computed["everything"][feature] == pytest.approx(EVERY_FEATURE[feature], rel=1e-9)


@pytest.mark.parametrize("case", [case for case in CASES if case != "everything"])
def test_edge(computed, case):
    expected = CASES[case][1]
    assert {name: computed[case][name] for name in expected} == pytest.approx(expected, rel=1e-9)


def a_month(month, inflow="2000", debits=5, credit="other", debit="pos"):
    lines = [f"{month}-01 09:00 {credit} {inflow} {inflow}"]
    lines += [f"{month}-28 10:0{n} {debit} -1 {Decimal(inflow) - n - 1}" for n in range(debits)]
    return "\n".join(lines) + "\n"


# For November and December: the ledger, and how many of the two months pass.
APPLICANTS = {
    "exactly enough": (a_month(11) + a_month(12), 2),
    "a cent short": (a_month(11) + a_month(12, inflow="1999.99"), 1),
    "a debit short": (a_month(11, debits=4) + a_month(12), 1),
    "a quiet month": (a_month(10) + a_month(12), 1),
    "each rule in a different month": (a_month(11, inflow="10") + a_month(12, debits=0), 0),
    "transfers are no inflow": (a_month(11, credit="own_transfer") + a_month(12), 1),
    "fees are no debits": (a_month(11, debit="fee") + a_month(12, debit="fee"), 0),
}


@pytest.mark.parametrize("min_months", [None, 1])
def test_eligibility(tmp_path, min_months):
    ledgers = {name: parse(name, ledger) for name, (ledger, _) in APPLICANTS.items()}
    expected = {name for name, (_, passes) in APPLICANTS.items() if passes >= (min_months or 2)}
    rule = {"months": 2, "min_months": min_months}
    rows = [row for ledger in ledgers.values() for row in ledger]
    quality = dict.fromkeys(ledgers, 0)
    run = run_product(
        tmp_path, rows, DECEMBER, quality, eligibility=rule, features={"horizons": [2]}
    )

    statuses = read_statuses(run)
    assert set(statuses) == set(APPLICANTS)
    assert {name for name, status in statuses.items() if status == "eligible"} == expected
    assert {
        name for name in ledgers if plain.is_eligible(ledgers[name], DECEMBER, **rule)
    } == expected
