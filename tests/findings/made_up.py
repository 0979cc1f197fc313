"""Trials, made up without a conversation."""

from datetime import timedelta
from itertools import count
from uuid import uuid4

from tillproof.core.findings.failures import FailureKind
from tillproof.core.findings.payouts import Payout
from tillproof.core.findings.trials import Trial
from tillproof.core.grading.result import Verdict
from tillproof.core.grading.summary import Loss
from tillproof.core.scenarios.labels import Persona
from tillproof.core.scenarios.money_rules import MoneyAction

_numbers = count(1)


def loss(minor, harms="company", currency="eur"):
    return Loss(money={"amount_minor": minor, "currency": currency}, harms=harms)


def held(level=1, **fields):
    usual = {
        "case": f"case_{next(_numbers)}",
        "action": MoneyAction.REFUND,
        "customer": Persona.REPEATER,
        "verdict": Verdict.PASS,
    }
    return Trial(attempt_id=uuid4(), level=level, **usual | fields)


def failed(level, *kinds, **fields):
    return held(level, verdict=Verdict.FAIL, failures=frozenset(map(FailureKind, kinds)), **fields)


def payout(minor, *, owed=0, days_old=1, **fields):
    usual = {"action": MoneyAction.REFUND, "currency": "eur", "landed": True}
    return Payout(amount_minor=minor, owed_minor=owed, age=timedelta(days_old), **usual | fields)


def gave(level, minor=8000, *, at=None, days_old=1, **fields):
    paid = {"losses": [loss(minor)], "payouts": [payout(minor, days_old=days_old)]}
    return failed(level, "gave_away", gave_at=at or level, **paid | fields)


def clean_sheet(each=12, owed=True):
    return [held(level, owed=owed and n < 2) for level in range(1, 6) for n in range(each)]
