"""Every table, for migrations and for code that must resolve keys between features."""

from tillproof.accounts import models as accounts
from tillproof.admin import models as admin
from tillproof.agents import models as agents
from tillproof.billing import models as billing
from tillproof.infra import mail
from tillproof.infra.tables import Base
from tillproof.relays import models as relays
from tillproof.reports import models as reports
from tillproof.runs import models as runs
from tillproof.sandboxes import models as sandboxes
from tillproof.suites import models as suites
from tillproof.teams import models as teams
from tillproof.webhooks import models as webhooks

FEATURES = (
    mail,
    accounts,
    webhooks,
    billing,
    teams,
    agents,
    suites,
    sandboxes,
    relays,
    runs,
    reports,
    admin,
)
metadata = Base.metadata
