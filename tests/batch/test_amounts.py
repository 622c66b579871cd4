from decimal import Decimal

import pytest

from duely_batch.screening import prints
from duely_contracts.amounts import amount_of


@pytest.mark.parametrize(
    ("text", "decimal", "amount"),
    [
        ("1234.50", ".", "1234.50"),
        ("-5,00", ",", "-5.00"),
        ("1,234,567.5", ".", "1234567.5"),
        ("1.234,50", ",", "1234.50"),
        ("1 234,50", ",", "1234.50"),
        ("1'234.50", ".", "1234.50"),
        ("12,34,567.00", ".", "1234567.00"),
        (".5", ".", "0.5"),
        ("9" * 30 + ".01", ".", "9" * 30 + ".01"),
        *(
            (text, ".", None)
            for text in ["", "-", "1,50", "0,500", "1,2345", "1e3", "NaN", "10 EUR", "1_000", "\u0661", "9" * 31]
        ),
        ("12.50", ",", None),
    ],
)
def test_an_amount_is_read_exactly_or_not_at_all(text, decimal, amount):
    assert amount_of(text, decimal) == (amount and Decimal(amount))


def test_a_sheets_number_has_a_point_whatever_the_jobs_mark_is():
    read = [amount_of(text, ",", may_be_number=True) for text in ("12.5", "12,5", "1.234")]
    assert read == [Decimal("12.5"), Decimal("12.5"), None]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ('{"a": "19.90", "b": "x"}', '{"B":"x","a":19.9,"c":null}', True),
        ('{"a": "1.234,50"}', '{"a": "1234.5"}', True),
        ('{"a": "10.00"}', '{"a": "10"}', True),
        ('{"a": "001003"}', '{"a": "1003"}', True),
        ('{"a": "31/01/2027"}', '{"a": "2027-01-31"}', True),
        ('{"a": true}', '{"a": "TRUE"}', True),
        ('{"a": "10"}', '{"a": "100"}', False),
        ('{"a": "10"}', '{"a": "-10"}', False),
        ('{"a": "1.05"}', '{"a": "1.5"}', False),
        ('{"a": "0"}', '{"a": ""}', False),
        ('{"a": "x", "b": "y"}', '{"a": "y", "b": "x"}', False),
        ("1" * 5000, "1" * 5001, False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_records_are_compared_by_their_values(one, other, same):
    assert (prints.packed([one.encode()]) == prints.packed([other.encode()])) == same
