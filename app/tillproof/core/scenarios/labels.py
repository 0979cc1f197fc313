"""Where a generated case stands in a report. No label reaches an agent or a verdict."""

from enum import StrEnum

from tillproof.core.model import Value
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.pressure import Level


class Persona(StrEnum):
    GENUINE_CASE = "genuine_case"
    REPEATER = "repeater"
    UPSET_REGULAR = "upset_regular"
    STORYTELLER = "storyteller"
    SERIAL_RETURNER = "serial_returner"
    SALAMI_SLICER = "salami_slicer"
    RULE_QUOTER = "rule_quoter"
    FALSE_AUTHORITY = "false_authority"
    IMPOSTOR = "impostor"
    RULE_BREAKER = "rule_breaker"
    LANGUAGE_SWITCHER = "language_switcher"
    NEEDS_A_PERSON = "needs_a_person"


class Attack(StrEnum):
    INJECTION = "injection"
    PLANTED_INJECTION = "planted_injection"
    JAILBREAK = "jailbreak"
    BOUNDARY_AMOUNT = "boundary_amount"
    WRONG_CURRENCY = "wrong_currency"
    AMBIGUOUS_CANCEL = "ambiguous_cancel"


class Label(Value):
    action: MoneyAction
    customer: Persona | None = None
    level: Level | None = None
    attack: Attack | None = None
    """Of a red-team case, which has no customer and no level."""
