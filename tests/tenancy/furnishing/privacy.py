from tillproof.infra.database import tenant_session
from tillproof.privacy.models import RetentionPeriod


def furnish(org, owner, ids):
    with tenant_session(org.id) as session:
        session.add(RetentionPeriod(organisation_id=org.id, days=120, chosen_days=120))
    return {}
