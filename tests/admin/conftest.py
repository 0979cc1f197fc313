from uuid import uuid4

import pytest


@pytest.fixture(scope="package")
def staff(person, new_org):
    return person(new_org(name="The operator"), "viewer", staff=True)


@pytest.fixture
def plan_fields():
    slug = f"plan-{uuid4().hex[:8]}"
    return {
        "slug": slug,
        "name": f"Made-up {slug}",
        "runs_per_month": "7",
        "conversations_per_run": "150",
        "concurrency": "4",
        "agents": "2",
        "seats": "3",
        "drafts_per_month": "0",
        "retention_days": "30",
        "currency": "EUR",
    }
