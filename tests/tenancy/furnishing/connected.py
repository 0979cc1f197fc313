from datetime import UTC, datetime, timedelta
from uuid import uuid4

from tests.tenancy.markup import MARKUP
from tillproof.connected.models import ConnectedAccount, Staging
from tillproof.infra.database import tenant_session
from tillproof.infra.secrets import encrypt


def furnish(org, owner, ids):
    now = datetime.now(UTC)
    account = ConnectedAccount(
        organisation_id=org.id,
        account_id="private-account",
        name=f"private-shop {MARKUP}",
        sealed_key=encrypt(b"sk_test_madeup0000", organisation_id=org.id),
        last_four="0000",
        saved_at=now,
    )
    staging = Staging(organisation_id=org.id, id=uuid4(), due_at=now + timedelta(days=1))
    with tenant_session(org.id) as session:
        session.add_all([account, staging])
    return {}
