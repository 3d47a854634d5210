"""A mark of the sign is never lost, wherever it stands."""

import pytest

from banksom.io.reading.numbers import CURRENCY, number_sql
from tests.ledger.bank import write_csv
from tests.reading.support import select

DEBITS = (
    "{}-|{} -|({})|$({})|(€ {})|({}) EUR|-R {}|R-{}|{}- €|{} €-|\u2212{}"
    "|{}DR|Dr {}|£{} Dr.|DR ${}|Rs. {} Dr|{} DR EUR"
)
CREDITS = "+{}|{}+|{}Cr|CR {}|Cr. ₹{}|{} € CR|kr. {}|IDR {}|{} CRC"
NEITHER = "-{} Cr|({}) DR|--{}|({}|Cr {} Dr"


@pytest.mark.parametrize(("mark", "number"), [(".", "1,234.50"), (",", "1.234,50")])
def test_marks_of_the_sign(tmp_path, mark, number):
    expected = {
        form.format(number): value
        for forms, value in ((DEBITS, -1234.5), (CREDITS, 1234.5), (NEITHER, None))
        for form in forms.split("|")
    }
    expected |= {f"500{mark}-": 500, f"-500{mark}\u2013": -500, f"500{mark}--": 500}
    path = write_csv(tmp_path / "t.csv", [{"amount": cell, "x": "y"} for cell in expected])
    found = select(path, lambda table: number_sql(table, 0, mark, "double", CURRENCY))
    assert dict(zip(expected, found, strict=True)) == expected
