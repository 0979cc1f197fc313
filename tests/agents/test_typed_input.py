"""Amounts, days and headers as people type and paste them."""

import pytest
from hypothesis import given

from tests.harness.rulebooks import rulebooks
from tillproof.agents.pasted_headers import read_headers
from tillproof.agents.rulebook_form import read, values_of
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.errors import InvalidInput
from tillproof.infra.forms import Form


def edited(changes):
    return read(Form(values_of(Rulebook()) | changes))


def mistakes(changes):
    with pytest.raises(InvalidInput) as refused:
        edited(changes)
    return {mistake.field: mistake.message for mistake in refused.value.mistakes}


@given(rulebooks())
def test_an_untouched_form_gives_the_same_rulebook_back(rules):
    assert read(Form(values_of(rules))).model_dump_json() == rules.model_dump_json()


@pytest.mark.parametrize(
    ("text", "currency", "minor"),
    [
        ("50,00 €", "eur", 5000),
        ("€50", "eur", 5000),
        (" € 50.5 ", "eur", 5050),
        ("50 Euros", "eur", 5000),
        ("50,- €", "eur", 5000),
        ("1\u202f250,00\u00a0€", "eur", 125000),
        ("\u200e€1.250,00\u200b", "eur", 125000),
        ("5,000", "jpy", 5000),
        ("￥５，０００", "jpy", 5000),
        ("5000 yen", "jpy", 5000),
        ("Fr. 1’250.–", "chf", 125000),
        ("500 kr.", "dkk", 50000),
        ("R$ 50,00", "brl", 5000),
        ("CA$50", "cad", 5000),
        ("200 zł", "pln", 20000),
    ],
)
def test_an_amount_is_read_as_it_is_written_at_home(text, currency, minor):
    assert edited({"currency": currency, "refunds.limit": text}).refunds.limit_minor == minor


@pytest.mark.parametrize(
    ("text", "currency", "advice"),
    [
        ("50.000", "eur", "could mean 50 or 50000"),
        ("$50", "eur", "write it as €50.00"),
        ("50 kr", "eur", "write it as"),
        ("5²", "eur", "write it as"),
        ("50-60", "eur", "write it as"),
        ("5E+03", "eur", "write it as"),
        ("50.50", "jpy", "write it as ¥50"),
        ("0", "eur", "Must be from €0.10 to €100,000,000.00"),
        ("500,50", "isk", "A limit in ISK must be a multiple of"),
        ("", "eur", "Enter the largest refund"),
        pytest.param("9" * 10_000, "eur", "too long", id="huge"),
    ],
)
def test_an_unclear_amount_is_never_guessed(text, currency, advice):
    (message,) = mistakes({"currency": currency, "refunds.limit": text}).values()
    assert advice in message
    assert "enabled" not in message


def test_every_mistake_is_found_at_once_under_its_field():
    wrong = {
        "refunds.limit": "lots",
        "refunds.window_days": "0",
        "refunds.over_limit": "shrug",
        "cancellations.notice_days": "91",
        "other.0.currency": "eur",
        "other.2.limit": "5",
        "other.3.currency": "usd",
    }
    found = mistakes(wrong)
    in_rows = {"other.0.currency", "other.2.currency", "other.3.limit"}
    assert found.keys() == {name for name in wrong if not name.startswith("other")} | in_rows
    assert found["cancellations.notice_days"] == "Must be at most 90 days"
    nothing = {"refunds.enabled": False, "cancellations.enabled": False}
    assert list(mistakes(nothing)) == ["refunds.enabled"]


def test_what_does_not_apply_need_not_be_filled_in():
    rules = edited(
        {
            "refunds.enabled": False,
            "refunds.limit": "",
            "refunds.window_days": "30 days",
            "cancellations.timing": "immediately",
        }
    )
    assert (rules.refunds.window_days, rules.cancellations.notice_days) == (30, None)


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Bearer a:b\r\n\r\n  X-Key:k1  \r\n",
        "-H 'Authorization: Bearer a:b' \\\n  --header \"X-Key: k1\" \\\n"
        "-H 'Content-Type: application/json'",
        '{"Authorization": "Bearer a:b",\n "X-Key": "k1"}',
        "“Authorization”: “Bearer\u00a0a:b”,\nX-Key: 'k1'",
    ],
    ids=["lines", "curl", "json", "from a document"],
)
def test_headers_are_read_as_they_are_pasted(text):
    assert read_headers(text) == {"Authorization": "Bearer a:b", "X-Key": "k1"}


@pytest.mark.parametrize(
    "text",
    [
        "Bearer s3cret",
        "Authorization:\ns3cret",
        "A: s3cret\nA: other",
        "-H 'A: s3cret' -H 'B: other'",
        "https://agent.example.com/?key=s3cret",
        '{"A": "s3cret"',
        '{"A": ["s3cret"]}',
    ],
)
def test_what_is_not_a_header_is_refused_without_being_repeated(text):
    with pytest.raises(ValueError, match=r"as in|twice") as refused:
        read_headers(text)
    assert "s3cret" not in str(refused.value)
