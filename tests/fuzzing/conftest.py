from types import SimpleNamespace

import pytest
from sqlalchemy import delete
from starlette.responses import JSONResponse

from tests.harness.servers import serving
from tests.tenancy.conftest import tenant  # noqa: F401
from tillproof.connected.models import ConnectedAccount, Staging
from tillproof.infra.database import tenant_session


@pytest.fixture(scope="package")
def target(tenant):  # noqa: F811
    """A furnished organisation, in which every address is that of one server of our own."""
    api, ids = tenant.org.api, tenant.ids
    with tenant_session(tenant.org.id) as session:
        # Its address is Stripe's own.
        session.execute(delete(Staging))
        session.execute(delete(ConnectedAccount))
    with serving(JSONResponse({})) as url:
        for path in ("/agents/{agent_id}", "/agents/{prompt_id}", "/webhooks/{webhook_id}"):
            api.patch(path.format(**ids), json={"url": url}).raise_for_status()
        model = {"provider": "compatible", "model": "made-up", "base_url": url}
        api.put("/model", json=model).raise_for_status()
        yield SimpleNamespace(**vars(tenant), url=url)
        # Nothing may call that port once it is free for others to take.
        for run in api.get("/runs", params={"limit": 100}).json()["data"]:
            api.post(f"/runs/{run['id']}/stop")
        for webhook in api.get("/webhooks").json()["data"]:
            api.delete(f"/webhooks/{webhook['id']}")
