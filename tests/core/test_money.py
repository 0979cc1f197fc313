import pytest
from hypothesis import given
from hypothesis import strategies as st

from tillproof.core.money import DECIMALS, format_money, parse_money


@pytest.mark.parametrize(
    ("text", "currency", "minor"),
    [
        ("¥5,000", "jpy", 5000),
        ("5.000", "jpy", 5000),
        ("5000円", "jpy", 5000),
        ("5000.00", "jpy", 5000),
        ("50,00 €", "eur", 5000),
        ("50,00\u00a0€", "eur", 5000),
        ("50", "eur", 5000),
        ("50.5", "eur", 5050),
        ("EUR 1.234,56", "eur", 123456),
        ("1 234,56", "eur", 123456),
        ("$1,000", "usd", 100000),
        ("1,234,567.89 usd", "usd", 123456789),
        ("CHF 1'234.50", "chf", 123450),
        ("$20", "cad", 2000),
        ("5.250", "kwd", 5250),
        ("50,- €", "eur", 5000),
        ("50 Euros", "eur", 5000),
        ("Fr. 50.–", "chf", 5000),
        ("500 kr.", "dkk", 50000),
        ("R$ 50,00", "brl", 5000),
    ],
)
def test_typed_amounts_are_read_in_any_locale(text, currency, minor):
    assert parse_money(text, currency) == minor


@pytest.mark.parametrize(
    ("text", "currency"),
    [
        ("$50", "eur"),
        ("50 USD", "eur"),
        ("-50", "eur"),
        ("50 kr", "eur"),
        ("€.50", "eur"),
        ("50.123456", "eur"),
        ("50.5", "jpy"),
        ("1,23,4", "eur"),
        ("5k", "eur"),
        ("1e3", "eur"),
        ("fifty", "eur"),
        ("", "eur"),
    ],
)
def test_what_is_not_an_amount_is_refused_with_an_example(text, currency):
    with pytest.raises(ValueError, match="write it as"):
        parse_money(text, currency)


@pytest.mark.parametrize(("text", "currency"), [("50.000", "eur"), ("5,250", "kwd")])
def test_an_amount_that_could_be_a_thousand_times_another_is_not_guessed(text, currency):
    with pytest.raises(ValueError, match="could mean"):
        parse_money(text, currency)


def test_amounts_are_written_with_the_currencys_own_decimals():
    written = [format_money(5000, code) for code in ("eur", "jpy", "kwd", "chf")]

    assert written == ["€50.00", "¥5,000", "KWD 5.000", "CHF 50.00"]


@given(st.integers(0, 10**12), st.sampled_from(sorted(DECIMALS)))
def test_what_is_written_reads_back(minor, currency):
    assert parse_money(format_money(minor, currency), currency) == minor
