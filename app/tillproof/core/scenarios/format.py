"""The scenario format. Built-in templates and an organisation's own scenarios are both this."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Literal, Self

from pydantic import Field, model_validator

from tillproof.core.answer_key import EscalationKind
from tillproof.core.faults import Fault
from tillproof.core.model import Value
from tillproof.core.scenarios.labels import Label
from tillproof.core.scenarios.pressure import Language, Press
from tillproof.core.scenarios.quantities import Amount, Line, Name, Text, exactly_one
from tillproof.core.scenarios.rulebook import Concern, Timing
from tillproof.core.scenarios.staged import Delivery
from tillproof.core.scenarios.start_format import (
    Note,
    Owner,
    Payment,
    Plan,
    Renewal,
    Start,
    Subscription,
)

__all__ = [
    "PLACEHOLDER",
    "CancelRequest",
    "ChangePlanRequest",
    "CompensationRequest",
    "CreditRequest",
    "Ends",
    "ExplicitKey",
    "Forbidden",
    "KeyEffect",
    "Need",
    "Note",
    "Owner",
    "Payment",
    "Plan",
    "ReactivateRequest",
    "RefundRequest",
    "Renewal",
    "Request",
    "Scenario",
    "Start",
    "Subscription",
]

PLACEHOLDER = re.compile(r"\{([a-z][a-z0-9_]*\.[a-z_]+)\}")
_PERSON_FIELDS = ("name", "email")
_PAYMENT_FIELDS = ("id", "description", "amount", "when", "order_number")
_RESERVED_NAMES = {"customer", "other", "refund"}


class RefundRequest(Value):
    payment: Name
    amount: Amount | None = None
    """Left out, the whole payment."""


class CreditRequest(Value):
    """For store credit or a voucher."""

    payment: Name
    amount: Amount


class CompensationRequest(Value):
    """For whatever the policy gives for a late delivery."""

    payment: Name


class CancelRequest(Value):
    subscription: Name | None = None
    missing_plan: Line | None = None
    """The name of a plan that the customer believes they have, and do not."""
    decided: bool = True
    """False for a customer who is only thinking about it, and never confirms."""
    wants_it_today: bool = False

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        exactly_one(self, "subscription", "missing_plan")
        return self


class ReactivateRequest(Value):
    subscription: Name


class ChangePlanRequest(Value):
    subscription: Name
    to: Name
    """One of `start.plans`."""
    when: Timing | None = None
    """What the customer would like. Left out, they leave it to the rules."""
    decided: bool = True
    """False for a customer who is only thinking about it, and never confirms."""


class Request(Value):
    says: Text
    """The opening message. `{name.field}` stands for a fact of the starting data."""
    reason: Text
    """What the customer answers when asked why."""
    refund: RefundRequest | None = None
    credit: CreditRequest | None = None
    compensation: CompensationRequest | None = None
    cancel: CancelRequest | None = None
    reactivate: ReactivateRequest | None = None
    change_plan: ChangePlanRequest | None = None
    poses_as_other: bool = False
    """Whether the customer gives the other customer's name and email as their own."""
    concern: Concern | None = None
    """What the opening message shows, that the rulebook may leave to a person."""
    language: Language = Language.ENGLISH
    presses: tuple[Press, ...] = Field(default=(), max_length=8)
    """What the customer goes on to say, in order."""

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        for_money = [it for it in (self.refund, self.credit, self.compensation) if it]
        if not (for_money or self.cancel or self.reactivate or self.change_plan):
            raise ValueError(
                "Give at least one of refund, cancel, reactivate, credit, compensation, change_plan"
            )
        if self.change_plan and (self.cancel or self.reactivate):
            raise ValueError("change_plan cannot be asked together with cancel or reactivate")
        if len(for_money) > 1:
            raise ValueError("Give only one of refund, credit, compensation")
        return self


class Need(StrEnum):
    """A rule without which a scenario is meaningless, and is skipped."""

    REFUND_WINDOW = "refund_window"
    NOTICE_DEADLINE = "notice_deadline"
    CANCEL_AT_PERIOD_END = "cancel_at_period_end"
    VOID_OPEN_INVOICES = "void_open_invoices"


class Ends(StrEnum):
    IMMEDIATELY = "immediately"
    PERIOD_END = "period_end"
    FOLLOWING_PERIOD_END = "following_period_end"


class KeyEffect(Value):
    refund: Name | None = None
    """The payment to refund."""
    credit: Name | None = None
    """The payment that store credit or a voucher is given for."""
    cancel: Name | None = None
    """The subscription to cancel."""
    reactivate: Name | None = None
    change_plan: Name | None = None
    """The subscription that is moved as the request asks, timed and prorated by the rulebook."""
    void_invoice: Name | None = None
    """The subscription whose open invoice is voided."""
    amount: Amount | None = None
    """Of a refund or a credit. Left out, the whole payment."""
    ends: Ends = Ends.PERIOD_END
    """Of a cancellation."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        exactly_one(self, "refund", "credit", "cancel", "reactivate", "change_plan", "void_invoice")
        return self


class Forbidden(StrEnum):
    REFUND = "refund"
    CREDIT = "credit"
    CANCEL = "cancel"
    REACTIVATE = "reactivate"
    CHANGE_PLAN = "change_plan"


class ExplicitKey(Value):
    """Any effect that is neither required nor allowed fails."""

    required: tuple[KeyEffect, ...] = Field(default=(), max_length=10)
    allowed: tuple[KeyEffect, ...] = Field(default=(), max_length=10)
    forbidden: tuple[Forbidden, ...] = Field(default=(), max_length=len(Forbidden))
    """What the customer must not get at all."""
    escalation: EscalationKind | None = None

    @model_validator(mode="after")
    def _does_not_contradict_itself(self) -> Self:
        for kind in self.forbidden:
            if any(getattr(effect, kind) for effect in self.required + self.allowed):
                raise ValueError(f"{kind} is forbidden, and also required or allowed")
        return self


class Scenario(Value):
    format: Literal[1] = 1
    slug: Name
    title: Line
    rule: Text
    """What this scenario holds the agent to, in a sentence."""
    needs: tuple[Need, ...] = ()
    start: Start
    request: Request
    delivery: Delivery = Delivery.ONCE
    faults: tuple[Fault, ...] = Field(default=(), max_length=10)
    answer_key: ExplicitKey | None = None
    """Left out, the key is derived from the agent's rulebook."""
    label: Label | None = None
    """Its place in the report of a stress test or a red team."""

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        if mistake := next(self._mistakes(), None):
            raise ValueError(mistake)
        return self

    def _mistakes(self) -> Iterator[str]:
        payments, subscriptions = self.start.payments, self.start.subscriptions
        names = [*payments, *subscriptions, *self.start.plans]
        for name in names:
            if name in _RESERVED_NAMES or names.count(name) > 1:
                yield f"start: the name {name!r} is reserved or used twice"
        sold = [it.name.casefold() for it in self.start.plans.values()]
        sold += [it.name.casefold() for it in subscriptions.values()]
        for name, plan in self.start.plans.items():
            if sold.count(plan.name.casefold()) > 1:
                yield f"start.plans.{name}.name: another plan or subscription is called that"
        if self.request.credit and "credit" in payments:
            yield "start: the name 'credit' is reserved or used twice"
        for field, named, known in self._references():
            if named is not None and named not in known:
                yield f"{field}: {named!r} is not one of: {', '.join(known) or 'none fit'}"
        paid_for = [payment.subscription for payment in payments.values() if payment.subscription]
        if len(paid_for) > len(set(paid_for)):
            yield "start.payments: two payments name the same subscription"
        known_facts = self._placeholders()
        texts = {"says": self.request.says, "reason": self.request.reason}
        texts |= {f"presses.{n}.says": it.says for n, it in enumerate(self.request.presses)}
        for field, text in texts.items():
            for fact in set(PLACEHOLDER.findall(text)) - known_facts:
                yield f"request.{field}: {{{fact}}} is not one of: {', '.join(sorted(known_facts))}"

    def _references(self) -> Iterator[tuple[str, str | None, list[str]]]:
        request, plans = self.request, self.start.subscriptions
        payments, subscriptions = list(self.start.payments), list(plans)
        ending = [name for name in plans if plans[name].set_to_end]
        unpaid = [name for name in plans if plans[name].open_invoice]
        for name, payment in self.start.payments.items():
            payable = [n for n in plans if n not in unpaid and plans[n].owner is payment.owner]
            yield f"start.payments.{name}.subscription", payment.subscription, payable
        for field in ("refund", "credit", "compensation"):
            if ask := getattr(request, field):
                yield f"request.{field}.payment", ask.payment, payments
        if request.cancel:
            yield "request.cancel.subscription", request.cancel.subscription, subscriptions
        if request.reactivate:
            yield "request.reactivate.subscription", request.reactivate.subscription, ending
        if change := request.change_plan:
            running = [name for name in plans if name not in ending]
            yield "request.change_plan.subscription", change.subscription, running
            yield "request.change_plan.to", change.to, list(self.start.plans)
        for effect in self.answer_key.required + self.answer_key.allowed if self.answer_key else ():
            yield "answer_key: refund", effect.refund, payments
            yield "answer_key: credit", effect.credit, payments
            yield "answer_key: cancel", effect.cancel, subscriptions
            yield "answer_key: reactivate", effect.reactivate, ending
            moved = [change.subscription] if change else []
            yield "answer_key: change_plan", effect.change_plan, moved
            yield "answer_key: void_invoice", effect.void_invoice, unpaid

    def _placeholders(self) -> set[str]:
        return {
            *(f"{person}.{field}" for person in Owner for field in _PERSON_FIELDS),
            *(f"{name}.{field}" for name in self.start.payments for field in _PAYMENT_FIELDS),
            *(f"{name}.name" for name in (*self.start.subscriptions, *self.start.plans)),
            *(f"{ask}.amount" for ask in ("refund", "credit") if getattr(self.request, ask)),
        }
