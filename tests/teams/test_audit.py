"""Reading the audit log."""

import html
import re

import pytest

from tests.harness.answers import faulted_fields
from tests.harness.people import words
from tests.harness.teams import audited
from tillproof.accounts import audit
from tillproof.infra.database import tenant_session
from tillproof.teams.audit_wording import sentence

AUDIT = "/settings/audit"


def record(org, action, *subjects, actor="ada@example.com", **details):
    with tenant_session(org.id, actor=actor) as session:
        for subject in subjects:
            audit.record(session, action, subject, **details)
            session.flush()


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("invitation.sent", "invited {x}"),
        ("api_key.created", "created the API key “{x}”"),
        ("webhook.secret_rotated", "rotated the secret of the webhook “{x}”"),
        ("gift_card.given_back", "gave back the gift card “{x}”"),
        ("report.signed_off", "signed off the report “{x}”"),
        ("limit.overridden", "overrode the limit “{x}”"),
        ("report.draft", "did “report draft” to “{x}”"),
        ("odd", "did “odd” to “{x}”"),
    ],
)
def test_any_action_reads_as_a_sentence(action, expected):
    assert sentence(action, "{x}") == expected


def test_filters_narrow_the_log(org, outsider):
    record(org, "suite.created", "100% Refunds", "Cancellations")
    record(org, "suite.deleted", "Old", actor="bo@example.com")
    record(org, "suite_plan.created", "Other")
    record(outsider, "suite.created", "Theirs")
    day = org.api.get("/audit-log").json()["data"][0]["created_at"][:10]

    assert len(audited(org, action="suite")) == 3
    assert audited(org, action="suite.deleted") == ["bo@example.com deleted the suite “Old”"]
    assert audited(org, actor="bo@example.com") == audited(org, action="suite.deleted")
    assert audited(org, subject="%") == ["ada@example.com created the suite “100% Refunds”"]
    assert audited(org, subject="REFUND") == audited(org, subject="%")
    assert audited(org, since=day, until=day)[0] == audited(org)[0]
    assert audited(org, since="0001-01-01", until="9999-12-31") == audited(org)
    assert audited(org, until="2020-01-01") == audited(org, since="9999-12-31") == []


def test_the_page_keeps_its_filters_from_page_to_page_and_markup_as_text(org, owner, person):
    record(org, "suite.created", *(f"<i>{number}</i>" for number in range(52)), note="<u>")
    first = owner.get(AUDIT, params={"action": "suite"})
    second = owner.get(html.unescape(re.search(r'href="([^"]+)">Older', first.text)[1]))

    shown = re.findall(r"created the suite “<i>(\d+)</i>”", words(first) + words(second))
    assert shown == [str(number) for number in reversed(range(52))]
    assert "created the organisation" not in words(second)
    assert not re.search("<[iu]>", first.text)
    assert person(org, "member").get(AUDIT).status_code == 403


def test_a_bad_filter_is_explained(org, owner):
    for query in [
        {"actor": "a\0"},
        {"subject": "x" * 10_000},
        {"since": "yesterday"},
        {"since": "0000-01-01"},
        {"until": "2020-01-01", "since": "2021-01-01"},
        {"cursor": str(org.id)},
        {"limit": "9" * 30},
    ]:
        assert faulted_fields(org.api.get("/audit-log", params=query)) == [next(iter(query))]
        page = owner.get(AUDIT, params=query)
        assert (page.status_code, "cannot be used" in words(page)) == (422, True)
