import base64
from random import Random

import pytest

from tests.operating.compose import ROOT
from tillproof.cli.safety import findings, refuse_unsafe
from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import Risk, Settings, misspelt, settings


def encoded(key):
    return base64.b64encode(key).decode()


def production(**changes):
    safe = {
        "database_url": "postgresql://app@db.example/tillproof",
        "redis_url": "redis://redis.example",
        "encryption_key": encoded(Random(0).randbytes(32)),
        "public_url": "https://tillproof.example",
        "smtp_url": "smtp://mail.example",
    }
    return Settings(**safe | changes)


CLOSED = {"open_sign_up": False}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ""),
        ({"encryption_key": "A" * 43}, "weak-key"),
        ({"encryption_key": encoded(bytes(range(200, 232)))}, "weak-key"),
        ({"encryption_key": encoded(b"The quick brown fox jumps over 1")}, "weak-key"),
        ({"encryption_key": "please-change-this-key-before-you-go-live-0"}, "weak-key"),
        ({"public_url": "http://tillproof.example"}, "plain-http"),
        ({"public_url": "http://localhost.example"}, "plain-http"),
        ({"oidc_issuer": "http://id.example"}, "plain-http"),
        ({"connected_stripe_url": "http://stripe.example"}, "plain-http"),
        ({"gateway_url": "http://model.example", "gateway_key": "made-up"}, "plain-http"),
        ({"gateway_url": "http://model.example"}, ""),
        ({"public_url": "http://localhost:8000", "smtp_url": None}, ""),
        ({"public_url": "http://[::1]:8000", "allowed_networks": "10.0.0.0/8"}, ""),
        ({"sandbox_url": "http://web:8000"}, ""),
        ({"allowed_networks": "0.0.0.0/0", **CLOSED}, "open-networks"),
        ({"allowed_networks": "::/0", **CLOSED}, "open-networks"),
        ({"allowed_networks": "169.254.0.0/17", **CLOSED}, "open-networks"),
        ({"allowed_networks": "10.0.0.0/8,fc00::/7", **CLOSED}, ""),
        ({"allowed_networks": "10.0.0.0/8"}, "strangers-inside"),
        ({"trusted_proxies": "0.0.0.0/1,128.0.0.0/1"}, "any-proxy"),
        ({"trusted_proxies": "10.0.0.0/8,2000::/3"}, "any-proxy"),
        ({"trusted_proxies": "10.0.0.0/8,172.16.0.0/12,::1"}, ""),
        ({"smtp_url": None}, "sign-up-without-mail mail-in-logs"),
        ({"smtp_url": None, "mail_file": "mail.txt", **CLOSED}, ""),
    ],
    ids=str,
)
def test_what_counts_as_unsafe(changes, expected):
    assert [it.risk for it in findings(production(**changes))] == expected.split()


def test_random_keys_are_never_taken_for_weak():
    safe, random = production(), Random(1)
    secret = type(safe.encryption_key)
    for _ in range(2000):
        key = {"encryption_key": secret(encoded(random.randbytes(32)))}
        assert list(findings(safe.model_copy(update=key))) == []


def test_accepting_one_risk_accepts_no_other():
    with pytest.raises(Misconfigured) as refusal:
        refuse_unsafe(production(smtp_url=None, accept_risks="mail-in-logs"), login_powers=[])
    _, only, way_on = str(refusal.value).splitlines()
    assert only.startswith("- [sign-up-without-mail]")
    assert way_on.endswith("=sign-up-without-mail,mail-in-logs")


def test_only_a_variable_that_is_nearly_a_setting_is_called_misspelt():
    others = ("URL", "API_KEY", "MCP_URL", "KEY_LEASE", "LOCAL_BINARIES", "REDIS_PORT", "SMTP_URL")
    names = [f"TILLPROOF_{it}" for it in (*others, "WORKER_THREAD")]
    assert misspelt([*names, "SMTP_URI"]) == {"TILLPROOF_WORKER_THREAD": "TILLPROOF_WORKER_THREADS"}


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("ENCRYPTION_KEY", "", "Must be set"),
        ("ENCRYPTION_KEY", "short", "Must be 32 random bytes"),
        ("OTHER_ENCRYPTION_KEYS", "schlüssel", "Must be 32 random bytes"),
        ("METRICS_TOKEN", "short", "Must have at least 24 characters"),
        ("PUBLIC_URL", "https://a.example/path", "Must be an address without a path"),
        ("ALLOWED_NETWORKS", "10.1.2.3/16", "10.1.2.3/16 is not a network; 10.1.0.0/16 is"),
        ("TRUSTED_PROXIES", "10.0.0.0/8,proxy", "Must be networks like 10.1.0.0/16"),
        ("OIDC_ISSUER", "a.example", "Must be an http:// or https:// address"),
    ],
)
def test_a_setting_that_cannot_be_used_says_what_it_takes(monkeypatch, name, value, advice):
    monkeypatch.setenv(f"TILLPROOF_{name}", value)
    with pytest.raises(Misconfigured, match=f"TILLPROOF_{name}: {advice}"):
        settings.__wrapped__()


def test_a_log_setting_may_be_in_capitals():
    chosen = production(log_level="WARNING", log_format="Text")

    assert (chosen.log_level, chosen.log_format) == ("warning", "text")


def test_the_manual_explains_every_risk():
    manual = (ROOT / "docs/operating.md").read_text()
    assert [risk for risk in Risk if f"| `{risk}` |" not in manual] == []


def test_the_manual_names_every_setting():
    manual = (ROOT / "docs/operating.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in manual] == []
