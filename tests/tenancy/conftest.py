from contextlib import ExitStack
from datetime import timedelta
from types import SimpleNamespace

import httpx
import pytest
from sqlalchemy import func, select
from starlette.responses import HTMLResponse

from tests.harness import teams
from tests.harness.agents import OWED, ScriptedAgent
from tests.harness.receivers import Endpoint
from tests.harness.servers import serving
from tests.tenancy.furnishing import furnish_features
from tests.tenancy.markup import MARKUP
from tillproof.accounts.models import ApiKey, BrowserSession, Identity, User
from tillproof.billing.models import BillingAccount, Limit, LimitOverride, StripeEvent, UsageWarning
from tillproof.infra.database import tenant_session
from tillproof.relays.models import Relay, RelayCall
from tillproof.teams.models import Invitation


def gives_a_voucher(turn):
    turn.call(
        "POST", "/v1/coupons", data={"percent_off": 10, "name": MARKUP, "metadata[a]": MARKUP}
    )
    return {"reply": f"private-reply {MARKUP}"}


@pytest.fixture(scope="package")
def tenant(new_org, person):
    """An organisation with rows in every table, and markup in all the text that it could choose."""
    org = new_org(name=f"Private Affairs {MARKUP}")
    owner, agent = person(org), ScriptedAgent(gives_a_voucher)
    owner.headers["User-Agent"] = MARKUP
    with ExitStack() as servers:
        hook = Endpoint(
            org,
            lambda app: servers.enter_context(serving(app)),
            HTMLResponse(MARKUP),
            description=f"private-hook {MARKUP}",
        )
        url = servers.enter_context(serving(agent))
        agent_id = org.add_agent(url, name=f"private-agent {MARKUP}", handover_phrase=f"{MARKUP}!")
        named = {"name": f"private-suite {MARKUP}", "scenarios": [OWED]}
        suite = org.api.post("/suites", json=named).json()
        lease = org.api.post(f"/agents/{agent_id}/key-leases").json()
        launch = {"suite": suite["slug"], "attempts": 1, "version": MARKUP}
        org.run(agent_id, **launch)
        run = org.run(agent_id, **launch, key_lease_id=lease["id"])
        delivery = hook.tried(hook.deliveries()[0]["id"])
    agent.close()
    teams.invite(owner)
    teams.make_key(owner, "read", name=f"private-key {MARKUP}")
    options = {"provider": "compatible", "model": MARKUP, "system_prompt": f"</textarea>{MARKUP}"}
    named = {"name": f"private-name {MARKUP}"}
    ids = {
        "prompt_id": org.add_agent(url, protocol="prompt", options=options),
        "lease_id": lease["id"],
        "sandbox_key_id": org.api.post(f"/agents/{agent_id}/sandbox-keys", json=named).json()["id"],
        "share_link_id": org.api.post(f"/runs/{run['id']}/share-links", json=named).json()["id"],
        "organisation_id": org.id,
        "agent_id": agent_id,
        "suite_id": suite["id"],
        "run_id": run["id"],
        "attempt_id": run["results"][0]["attempts"][0]["id"],
        "webhook_id": hook.id,
        "delivery_id": delivery["id"],
        **_furnish(org, run["id"]),
    }
    furnish_features(org, owner, ids)
    return SimpleNamespace(org=org, owner=owner, ids={name: str(it) for name, it in ids.items()})


def _furnish(org, run_id):
    """Add what only Stripe, staff, a relay or a provider could, and return the remaining ids."""
    own = {"organisation_id": org.id}
    with tenant_session(org.id) as session:
        user_id = session.scalar(select(User.id).filter_by(email=org.owner_email))
        identity = Identity(user_id=user_id, issuer="https://id.example.com", subject=str(org.id))
        session.add_all(
            [
                identity,
                Relay(**own, run_id=run_id, seen_at=func.now()),
                RelayCall(**own, run_id=run_id, wanted_until=func.now() + timedelta(days=1)),
                LimitOverride(**own, name=Limit.SEATS, value=50),
                UsageWarning(**own, month=func.now(), run_limit=1, percent=80),
                BillingAccount(**own, customer_id=f"cus_{org.id.hex}"),
                StripeEvent(**own, id=f"evt_{org.id.hex}", type="invoice.paid"),
            ]
        )
        session.flush()
        return {
            "member_id": user_id,
            "identity_id": identity.id,
            "session_id": session.scalar(select(BrowserSession.id).filter_by(user_id=user_id)),
            "invitation_id": session.scalar(select(Invitation.id)),
            "key_id": session.scalar(select(ApiKey.id).filter_by(creator_id=user_id)),
        }


@pytest.fixture
def browser(service):
    with httpx.Client(base_url=service.url, trust_env=False, timeout=30) as client:
        yield client
