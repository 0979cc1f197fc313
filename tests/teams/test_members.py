"""Roles, removing and leaving."""

import pytest

from tests.harness.people import words
from tests.harness.service import at_once
from tests.harness.teams import MEMBERS, audited, page_of, roles, send
from tillproof.accounts.access import Caller, Forbidden
from tillproof.accounts.models import Role, Scope
from tillproof.teams import members


def test_a_new_role_and_a_removal_hold_from_the_next_request(org, owner, person):
    teammate = person(org, "member")
    page = page_of(org, teammate)
    assert teammate.get("/settings/keys").status_code == 200

    assert send(owner, f"{page}/role", role="viewer").status_code == 303
    assert teammate.get("/settings/keys").status_code == 403
    assert send(owner, f"{page}/remove").status_code == 303
    assert teammate.get(MEMBERS).headers["location"] == "/organisations/new"
    assert audited(org, action="member") == [
        f"{owner.email} removed {teammate.email} from the organisation",
        f"{owner.email} changed the role of {teammate.email}",
    ]


def test_only_owners_manage_people_but_anyone_may_leave(org, owner, person):
    for role in ("member", "viewer"):
        teammate = person(org, role)
        seen = words(teammate.get(MEMBERS))
        assert owner.email in seen
        assert "Send invitation" not in seen
        assert send(teammate, f"{page_of(org, teammate)}/role", role="owner").status_code == 403
        assert send(teammate, f"{MEMBERS}/leave").status_code == 303
    assert roles(org) == {owner.email: "owner"}


def test_the_last_owner_cannot_go(org, owner, person):
    person(org, "member")
    page = page_of(org, owner)
    for path in (f"{page}/role", f"{page}/remove", f"{MEMBERS}/leave"):
        refused = send(owner, path, role="member")
        assert refused.status_code == 409
        assert "An organisation needs an owner" in words(refused)
    assert roles(org)[owner.email] == "owner"


@pytest.mark.parametrize("deed", ["demote the other", "remove the other", "leave"])
def test_one_owner_remains_when_two_act_at_once(org, owner, person, deed):
    both = [owner, person(org, "owner")]
    others = [page_of(org, it) for it in reversed(both)]
    paths = {
        "demote the other": [f"{it}/role" for it in others],
        "remove the other": [f"{it}/remove" for it in others],
        "leave": [f"{MEMBERS}/leave"] * 2,
    }[deed]
    forms = [{"csrf": it.form_token(), "role": "viewer"} for it in both]

    answers = at_once(2, lambda n: both[n].post(paths[n], data=forms[n]))

    assert all(it.status_code in (303, 403, 409) for it in answers)
    assert list(roles(org).values()).count("owner") == 1


def test_a_request_admitted_before_its_sender_was_demoted_does_nothing(org, person):
    demoted = person(org, "viewer")
    user_id = page_of(org, demoted).rpartition("/")[2]
    as_admitted = Caller(
        organisation_id=org.id,
        name=demoted.email,
        scopes=frozenset(Scope),
        suspended=False,
        user_id=user_id,
    )
    with pytest.raises(Forbidden, match="has just changed"), as_admitted.session() as session:
        members.change_role(session, as_admitted, members.everyone(session)[1].id, Role.OWNER)


def test_another_organisations_member_is_not_found_whatever_the_form_says(owner, outsider, person):
    page = page_of(outsider, person(outsider))
    assert owner.get(page).status_code == 404
    assert send(owner, f"{page}/role", role="nonsense").status_code == 404
    assert send(owner, f"{page}/remove").status_code == 404
