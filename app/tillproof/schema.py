"""Every table, for migrations and for code that must resolve keys between features."""

from tillproof.accounts import models as accounts
from tillproof.admin import models as admin
from tillproof.agents import models as agents
from tillproof.architect import models as architect
from tillproof.billing import models as billing
from tillproof.connected import models as connected
from tillproof.findings import models as findings
from tillproof.imports import models as imports
from tillproof.inference import models as inference
from tillproof.infra import mail
from tillproof.infra.tables import Base
from tillproof.monitoring import models as monitoring
from tillproof.playground import models as playground
from tillproof.privacy import models as privacy
from tillproof.relays import models as relays
from tillproof.reports import models as reports
from tillproof.reviews import models as reviews
from tillproof.runs import models as runs
from tillproof.sandboxes import models as sandboxes
from tillproof.scenarios import models as scenarios
from tillproof.stress import models as stress
from tillproof.suites import models as suites
from tillproof.teams import models as teams
from tillproof.webhooks import models as webhooks

FEATURES = (
    mail,
    accounts,
    webhooks,
    billing,
    teams,
    inference,
    agents,
    scenarios,
    suites,
    sandboxes,
    connected,
    relays,
    stress,
    runs,
    reviews,
    playground,
    reports,
    imports,
    findings,
    architect,
    privacy,
    admin,
    monitoring,
)
metadata = Base.metadata
