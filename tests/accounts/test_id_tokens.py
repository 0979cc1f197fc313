"""What oidc-provider-mock cannot do: check PKCE, and answer wrongly."""

import base64
import hashlib
import json
import time
from datetime import UTC, datetime

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, KeySet, OctKey
from starlette.requests import Request
from starlette.responses import JSONResponse

from tests.harness.accounts import configured
from tests.harness.servers import serving
from tillproof.accounts import oidc

KEY, OTHER_KEY = (ECKey.generate_key("P-256", {"kid": "1"}) for _ in range(2))
SHARED_KEY = OctKey.generate_key(256, {"kid": "2"})
TRIP = oidc.Trip(to="/runs")


class Provider:
    async def __call__(self, scope, receive, send):
        if scope["path"] == "/token":
            async with Request(scope, receive).form() as form:
                self.token_request = dict(form)
        await JSONResponse(self.answers[scope["path"]])(scope, receive, send)

    def reset(self):
        names = ("authorization", "token", "userinfo")
        self.discovery = {f"{name}_endpoint": f"{self.url}/{name}" for name in names}
        self.discovery |= {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        self.answers = {
            "/.well-known/openid-configuration": self.discovery,
            "/keys": {"keys": [*KeySet([KEY]).as_dict()["keys"], SHARED_KEY.as_dict()]},
        }
        self.issue(self.claims())

    def claims(self, **changes):
        now = int(time.time())
        claims = {"iss": self.url, "sub": "42", "aud": "tillproof", "iat": now, "exp": now + 600}
        claims |= {"nonce": TRIP.nonce, "email": "kate@example.com", "email_verified": True}
        return {name: it for name, it in (claims | changes).items() if it is not None}

    def issue(self, claims, key=KEY, algorithm="ES256"):
        self.answer_with(jwt.encode({"alg": algorithm, "kid": key.kid}, claims, key))

    def answer_with(self, id_token):
        self.answers["/token"] = {"access_token": "a", "token_type": "Bearer", "id_token": id_token}


@pytest.fixture(scope="module")
def served(service):
    provider = Provider()
    with serving(provider) as provider.url:
        yield provider


@pytest.fixture
def provider(served):
    served.reset()
    with configured(oidc_issuer=served.url, oidc_client_id="tillproof", oidc_client_secret="s"):
        yield served


def encoded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def assert_refused():
    with pytest.raises(oidc.ProviderFailed, match="could not accept"):
        oidc.finish(TRIP, code="c")


def test_the_code_is_traded_with_the_verifier_of_its_challenge(provider):
    asked = httpx.URL(oidc.start(TRIP)).params
    vouched = oidc.finish(TRIP, code="c")
    verifier = provider.token_request["code_verifier"]
    assert asked["code_challenge_method"] == "S256"
    assert asked["code_challenge"] == encoded(hashlib.sha256(verifier.encode()).digest())
    assert (vouched.subject, vouched.verified_email) == ("42", "kate@example.com")
    assert "client_secret" not in provider.token_request


def test_the_secret_goes_in_the_body_where_the_provider_wants_that(provider):
    provider.discovery["token_endpoint_auth_methods_supported"] = ["client_secret_post"]
    oidc.finish(TRIP, code="c")
    assert provider.token_request["client_secret"] == "s"


@pytest.mark.parametrize(
    "wrong",
    [
        {"iss": "https://elsewhere.example"},
        {"aud": "another-client"},
        {"aud": ["tillproof", "another-client"], "azp": "another-client"},
        {"exp": 1},
        {"exp": None},
        {"iat": 2**40},
        {"nonce": "another"},
        {"nonce": None},
        {"at_hash": "another"},
        {"sub": ""},
        {"sub": "4\x002"},
    ],
    ids=ascii,
)
def test_a_token_with_a_wrong_claim_is_refused(provider, wrong):
    provider.issue(provider.claims(**wrong))
    assert_refused()


def test_a_token_that_the_provider_alone_did_not_sign_is_refused(provider):
    provider.issue(provider.claims(), OTHER_KEY)
    assert_refused()
    provider.issue(provider.claims(), SHARED_KEY, "HS256")
    assert_refused()
    parts = ({"alg": "none", "kid": "1"}, provider.claims())
    provider.answer_with("".join(f"{encoded(json.dumps(it).encode())}." for it in parts))
    assert_refused()


@pytest.mark.parametrize("path", ["/.well-known/openid-configuration", "/token", "/keys"])
@pytest.mark.parametrize("nonsense", [[], {}, {"keys": [1], "id_token": 1}], ids=ascii)
def test_nonsense_from_the_provider_is_refused(provider, path, nonsense):
    provider.answers[path] = nonsense
    assert_refused()


def test_a_provider_that_names_another_issuer_is_refused(provider):
    provider.discovery["issuer"] = "https://elsewhere.example"
    provider.issue(provider.claims(iss="https://elsewhere.example"))
    assert_refused()


def test_the_address_may_come_from_user_info_about_the_same_person(provider):
    provider.issue(provider.claims(email=None, email_verified=None))
    provider.answers["/userinfo"] = {"sub": "42", "email": "a@example.com", "email_verified": True}
    assert oidc.finish(TRIP, code="c").verified_email == "a@example.com"
    provider.answers["/userinfo"]["sub"] = "43"
    assert_refused()


def test_an_address_that_only_looks_like_anothers_is_not_taken_for_it(provider):
    provider.issue(provider.claims(email="\u212aate@example.com"))
    assert oidc.finish(TRIP, code="c").verified_email is None


def test_a_trip_runs_out(service):
    late = oidc.Trip(to="/", began_at=datetime.now(UTC) - oidc.TRIP_LIFETIME)
    with pytest.raises(oidc.StaleTrip, match="took too long"):
        oidc.Trip.resumed(late.sealed(), state=late.state)
