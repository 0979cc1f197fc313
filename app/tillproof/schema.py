"""Every table, for migrations and for code that must resolve keys between features."""

from tillproof.accounts import models as accounts
from tillproof.agents import models as agents
from tillproof.billing import models as billing
from tillproof.infra.tables import Base
from tillproof.runs import models as runs
from tillproof.sandboxes import models as sandboxes

FEATURES = (accounts, billing, agents, sandboxes, runs)
metadata = Base.metadata
