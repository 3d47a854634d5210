"""Monthly workbooks of corporate purchase cards, laid out as a council publishes them."""

import random
from datetime import date
from decimal import Decimal

from openpyxl import Workbook

THINGS = (
    "Conference Fees, Travel Rail, Vehicle Fuel, Purchases Food, Equip Operational, Books, "
    "Stationery, Electricity, Mobile Phones, Hospitality, Postage, Legal Fees, Training, Clothing, "
    "Medical Supplies, Catering, Subscriptions, Licences, Cleaning, Building Works"
)
CATEGORIES = [f"{thing} {n}".strip() for n in ("", *"ABCD") for thing in THINGS.split(", ")]
CATEGORIES = [name for name in CATEGORIES if not name.startswith("Medical Supplies ")]
CENTRES = ["Income Team", "Branch Library", "Cash Office", *(f"School {n}" for n in range(30))]


def write_workbook(path, sheets):
    path.parent.mkdir(exist_ok=True)
    book = Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)


def write_card_workbooks(folder, months, cards):
    """Returns the card and the amount of every row. One workbook is about something else."""
    rng, purchases = random.Random(0), []
    for month in range(months):
        rows = [
            _purchase(rng, card, date(2021 + month // 12, month % 12 + 1, rng.randint(1, 28)))
            for card in range(cards)
            for _ in range(rng.randint(card % 3 > 0, 5 + card % 9))
        ]
        purchases += [(row["CARD NUMBER"], row["ORIGINAL GROSS AMT"]) for row in rows]
        unused = [name for name in rows[0] if name not in USED]
        if month % 4 == 1:
            kept = {name: name for name in USED} | {name: f"Old {name}" for name in unused}
        else:
            kept = {name: name for name in rows[0] if name in USED or rng.random() < 0.9}
        sheets = {f"Cards {month}": [[*kept.values()], *([row[n] for n in kept] for row in rows)]}
        if month % 2:
            sheets["Pivot"] = [["CARD NUMBER", "Total"], *([n, n * 1.5] for n in range(cards))]
        if month % 4 == 2:
            sheets = {"Codes": [["Code", "Name"], *([f"R{n}", "x"] for n in range(999))]} | sheets
        write_workbook(folder / f"purchases-{month}.xlsx", sheets)
    planning = [["REFERENCE", "Received_Date", "WARD"], ["A/1", date(2021, 1, 4), "North"]]
    write_workbook(folder / "planning.xlsx", {"Sheet1": planning})
    return purchases


USED = ("TRANS DATE", "ORIGINAL GROSS AMT", "CARD NUMBER", "TRANS CAC DESC 1")


def _purchase(rng, card, day):
    category = (card % 5 * 4 + int(rng.expovariate(1 / rng.choice([2, 2, 40])))) % len(CATEGORIES)
    cents = int(rng.lognormvariate(8 + card % 5 / 3, 1)) * (-1 if rng.random() < 0.03 else 1)
    amount, centre = Decimal(cents).scaleb(-2), rng.randrange(len(CENTRES))
    return {
        "TRANS DATE": day,
        "TRANS VAT DESC": rng.choice(["VR", "VZ", ""]),
        "ORIGINAL GROSS AMT": amount,
        "TRANS TAX AMT": rng.choice([0, round(amount / 6, 2)]),
        "TRANS ORIGINAL NET AMT": round(amount * 5 / 6, 2),
        "MERCHANT NAME": f"shop {rng.randrange(900)}",
        "CARD NUMBER": f"************{card:04}",
        "TRANS CAC CODE 1": f"K{category:03}",
        "TRANS CAC DESC 1": CATEGORIES[category],
        "TRANS CAC CODE 2": f"R{centre:03}",
        "TRANS CAC DESC 2": CENTRES[centre],
        "TRANS CAC CODE 3": rng.choice(["A00", "A00", "B21"]),
        "CLAIM NO": rng.randrange(10**6),
        "Directorate": ["Adults", "Schools", "Place"][card % 3],
    }
