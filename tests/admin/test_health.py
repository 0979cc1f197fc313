import re
from datetime import timedelta
from uuid import UUID

from sqlalchemy import func, update

from tests.harness.people import words
from tillproof.infra.database import tenant_session
from tillproof.infra.tables import get_or_404
from tillproof.webhooks.models import Delivery, Webhook
from tillproof.webhooks.outbox import EventType, announce


def test_webhooks_that_no_scheduler_has_taken_are_shown(staff, org, down_url):
    webhook_id = UUID(org.api.post("/webhooks", json={"url": down_url}).json()["id"])
    with tenant_session(org.id) as holder:
        # Schedulers pass over an endpoint that is locked.
        webhook = get_or_404(holder, Webhook, webhook_id, lock=True)
        with tenant_session(org.id) as session:
            announce(session, EventType.TEST, {}, summary="Made up")
            session.execute(update(Delivery).values(due_at=func.now() - timedelta(hours=5)))
        page = words(staff.get("/admin/health"))
        holder.delete(webhook)
    assert re.search(r"Webhooks [1-9]\d* endpoints? waiting, the first for 5 h", page)
