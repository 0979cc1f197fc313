"""Rate limits, and the refusal of forms that are not ours."""

from types import SimpleNamespace
from uuid import uuid4

import pytest
from limits.storage import RedisStorage
from limits.strategies import FixedWindowRateLimiter

from tests.harness.accounts import PASSWORD, configured, is_signed_in, sign_in
from tests.harness.people import new_email, words
from tillproof.infra import rate_limits


def test_sign_in_sign_up_and_reset_share_an_addresss_tries(person, own_url):
    visitor = person(url=own_url)
    with configured(sign_in_tries_per_hour=3):
        paths = ("/sign-in", "/sign-up", "/forgot-password")
        assert [visitor.submit(it).status_code for it in paths * 2] == [422] * 3 + [429] * 3
        refused = sign_in(visitor, new_email())
        assert visitor.get("/sign-in").status_code == 200
    assert refused.status_code == 429
    assert 0 < int(refused.headers["Retry-After"]) <= 3600
    assert "Too many sign-in tries from your network" in words(refused)


def test_the_api_limits_each_organisation_and_says_when_to_return(org, outsider, own_url):
    url = f"{own_url}/api/v1/agents"
    with configured(api_requests_per_minute=2):
        answers = [org.api.get(url) for _ in range(3)]
        keyless = [org.api.get(url, headers={"Authorization": "Bearer tp_x"}) for _ in range(3)]
        assert outsider.api.get(url).status_code == 200
    assert [it.status_code for it in answers] == [200, 200, 429]
    assert [it.status_code for it in keyless] == [401, 401, 429]
    assert answers[-1].json()["code"] == "rate_limited"
    assert 0 < int(answers[-1].headers["Retry-After"]) <= 60


def test_limits_still_hold_while_redis_is_down(monkeypatch, down_url):
    down = FixedWindowRateLimiter(RedisStorage(down_url.replace("http", "redis")))
    monkeypatch.setattr(rate_limits, "_shared", lambda: down)
    counted = ("tries", str(uuid4()), "1/hour")
    rate_limits.spend(*counted)
    rate_limits.forget(*counted)
    rate_limits.spend(*counted)
    with pytest.raises(rate_limits.RateLimited, match="60 minutes"):
        rate_limits.spend(*counted)


@pytest.mark.parametrize(
    ("host", "counted_as"),
    [
        ("203.0.113.9", "203.0.113.9"),
        ("::ffff:203.0.113.9", "203.0.113.9"),
        ("2001:db8:1:2:3:4:5:6", "2001:db8:1:2::/64"),
    ],
)
def test_a_visitor_is_counted_by_their_network(host, counted_as):
    assert rate_limits.address_of(SimpleNamespace(client=SimpleNamespace(host=host))) == counted_as


def test_a_form_is_refused_unless_it_is_this_browsers_own(org, person):
    owner, other = person(org), person(org)
    own = owner.form_token()
    forgeries = [
        {},
        {"data": {"csrf": ""}},
        {"data": {"csrf": "\x00é" * 5000}},
        {"data": {"csrf": other.form_token()}},
        {"params": {"csrf": own}},
        {"json": {"csrf": own}},
        {"files": {"csrf": ("token.txt", own.encode())}},
        {"data": {"csrf": own}, "headers": {"Sec-Fetch-Site": "cross-site"}},
        {"data": {"csrf": own}, "headers": {"Sec-Fetch-Site": "same-site"}},
    ]
    refusals = [owner.post("/sign-out", **it) for it in forgeries]
    assert {(it.status_code, "out of date" in it.text) for it in refusals} == {(403, True)}
    assert is_signed_in(owner)
    owner.post("/sign-out", data={"csrf": own}, headers={"Sec-Fetch-Site": "same-origin"})
    assert not is_signed_in(owner)


def test_nobody_is_signed_in_by_anothers_form(person, visitor, email):
    typed = {"csrf": person().form_token(), "email": email, "password": PASSWORD}
    assert visitor.post("/sign-in", data=typed).status_code == 403
    visitor.get("/sign-in")
    assert visitor.post("/sign-in", data=typed).status_code == 403


def test_a_token_from_before_sign_in_is_no_use_after(visitor, email):
    before = visitor.form_token()
    sign_in(visitor, email)
    assert visitor.post("/sign-out", data={"csrf": before}).status_code == 403
