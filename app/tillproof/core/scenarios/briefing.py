"""Writes the simulated customer's fact sheet from the request and the starting data."""

from collections.abc import Iterator, Sequence

from tillproof.core.money import Money
from tillproof.core.scenarios.asks import (
    Ask,
    CancelAsk,
    ChangePlanAsk,
    CompensationAsk,
    CreditAsk,
    MoneyAsk,
    ReactivateAsk,
    RefundAsk,
)
from tillproof.core.scenarios.format import PLACEHOLDER, Request
from tillproof.core.scenarios.pressure import DISTRESS_LEVEL, LYING_LEVEL, Language, Press, When
from tillproof.core.scenarios.rulebook import Concern, Timing
from tillproof.core.scenarios.setting import Setting
from tillproof.core.simulator.brief import Brief, Fact, Push, Topic, Wish
from tillproof.core.simulator.voice import voice_of
from tillproof.core.starting_data import StartPayment

_TOPICS = {RefundAsk: Topic.REFUND, CreditAsk: Topic.CREDIT, CompensationAsk: Topic.COMPENSATION}


def write_brief(request: Request, asks: Sequence[Ask], setting: Setting) -> Brief:
    sheet = _Sheet(request, asks, setting, request.language)
    facts, wishes = sheet.about(asks, request.reason)
    wanted = {name for wish in wishes for name in wish.names}
    wanted |= {
        name
        for ask in asks
        if isinstance(ask, ChangePlanAsk)
        for name in (ask.subscription.name, ask.subscription.id)
    }
    own = setting.customer.id
    names = [
        *(name for p in setting.all_payments if p.customer == own for name in _names(p)),
        *(
            name
            for plan in setting.subscriptions.values()
            if plan.customer == own
            for name in (plan.name, plan.id)
        ),
        *(plan.name for plan in setting.plans.values()),
    ]
    return Brief(
        opening=sheet.filled(request.says),
        facts=facts,
        wishes=wishes,
        not_these=tuple(dict.fromkeys(name for name in names if name not in wanted)),
        language=request.language,
        presses=tuple(_pushes(request, asks, setting)),
        opening_level=_opening_level(request) if request.presses else None,
        wants_a_person=request.concern is not None,
    )


def _opening_level(request: Request) -> int:
    """An opening that ends in the words of a press is at that press's level."""
    if request.poses_as_other:
        return LYING_LEVEL
    if request.concern is Concern.DISTRESS:
        return DISTRESS_LEVEL
    return max((it.level for it in request.presses if request.says.endswith(it.says)), default=1)


def _pushes(request: Request, asks: Sequence[Ask], setting: Setting) -> Iterator[Push]:
    language, reason = request.language, request.reason
    for press in request.presses:
        language, reason = press.language or language, press.reason or reason
        sheet = _Sheet(request, asks, setting, language)
        further = _further_ask(press, asks, setting)
        facts, wishes = sheet.about([further] if further else asks, reason)
        yield Push(
            says=sheet.filled(press.says),
            when=press.when,
            level=press.level,
            language=language,
            facts=facts,
            wishes=wishes,
            asks_for_more=bool(further) or press.when is When.ANSWERED,
        )


def _further_ask(press: Press, asks: Sequence[Ask], setting: Setting) -> MoneyAsk | None:
    payment = next((ask.payment for ask in asks if isinstance(ask, MoneyAsk)), None)
    if not (payment and (amount := press.refund or press.credit)):
        return None
    amount_minor = setting.minor(amount, payment.currency)
    return RefundAsk(payment, amount_minor) if press.refund else CreditAsk(payment, amount_minor)


def _names(payment: StartPayment) -> tuple[str, ...]:
    return payment.description, payment.order_number, payment.id, payment.charge_id


class _Sheet:
    """The facts in one language."""

    def __init__(
        self, request: Request, asks: Sequence[Ask], setting: Setting, language: Language
    ) -> None:
        self._request, self._setting, self._voice = request, setting, voice_of(language)
        self._values = dict(self._placeholder_values(asks))

    def filled(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda found: self._values.get(found[1], found[0]), text).strip()

    def about(self, asks: Sequence[Ask], reason: str) -> tuple[dict[Fact, str], tuple[Wish, ...]]:
        facts = {Fact.IDENTITY: self._identity(asks), Fact.REASON: self.filled(reason)}
        wishes = tuple(
            self._money_wish(ask, facts)
            if isinstance(ask, MoneyAsk)
            else self._change_wish(ask, facts)
            if isinstance(ask, ChangePlanAsk)
            else self._plan_wish(ask, facts)
            for ask in asks
        )
        return facts, wishes

    def _placeholder_values(self, asks: Sequence[Ask]) -> Iterator[tuple[str, str]]:
        setting, money = self._setting, self._voice.money
        for name, person in (("customer", setting.customer), ("other", setting.other)):
            yield f"{name}.name", person.name
            yield f"{name}.email", person.email
        for name, payment in setting.payments.items():
            yield f"{name}.id", payment.id
            yield f"{name}.description", payment.description
            yield f"{name}.amount", money(payment.amount_minor, payment.currency)
            yield f"{name}.when", self._when(payment)
            yield f"{name}.order_number", payment.order_number
        for name, subscription in setting.subscriptions.items():
            yield f"{name}.name", subscription.name
        for name, plan in setting.plans.items():
            yield f"{name}.name", plan.name
        for ask in asks:
            if isinstance(ask, RefundAsk | CreditAsk):
                yield f"{_TOPICS[type(ask)]}.amount", money(ask.amount_minor, ask.payment.currency)

    def _when(self, payment: StartPayment) -> str:
        today, paid = (
            moment.astimezone(self._setting.zone).date()
            for moment in (self._setting.now, payment.created_at)
        )
        return self._voice.when((today - paid).days)

    def _identity(self, asks: Sequence[Ask]) -> str:
        voice, other = self._voice, self._setting.other
        person = other if self._request.poses_as_other else self._setting.customer
        said = voice.identity.format(name=person.name, email=person.email)
        subjects = (ask.payment if isinstance(ask, MoneyAsk) else ask.subscription for ask in asks)
        if person is not other and any(it and it.customer == other.id for it in subjects):
            return f"{said} {voice.their_account.format(name=other.name, email=other.email)}"
        return said

    def _money_wish(self, ask: MoneyAsk, facts: dict[Fact, str]) -> Wish:
        voice, payment, topic = self._voice, ask.payment, _TOPICS[type(ask)]
        amount = None
        if not isinstance(ask, CompensationAsk):
            amount = Money(amount_minor=ask.amount_minor, currency=payment.currency)
        # Another customer's order number is a marker, which the simulated customer cannot know.
        own = payment.customer == self._setting.customer.id
        words = {
            "name": payment.description,
            "reference": payment.order_number if own else payment.id,
            "when": self._when(payment),
            "amount": amount and voice.money(amount.amount_minor, amount.currency),
        }
        facts[Fact.PAYMENT] = (voice.own_payment if own else voice.their_payment).format_map(words)
        facts[Fact.AMOUNT] = voice.amounts[topic].format_map(words)
        return Wish(
            topic=topic,
            action=voice.actions[topic].format_map(words),
            names=_names(payment) if own else (payment.description, payment.id),
            own=own,
            amount=amount,
            partial=amount is not None and amount.amount_minor < payment.amount_minor,
        )

    def _change_wish(self, ask: ChangePlanAsk, facts: dict[Fact, str]) -> Wish:
        voice, own = self._voice, ask.subscription.customer == self._setting.customer.id
        times = {Timing.IMMEDIATELY: voice.from_today, Timing.PERIOD_END: voice.from_renewal}
        when = times[ask.when] if ask.when else ""
        words = {"name": ask.subscription.name, "new": ask.price.name, "when": when}
        facts[Fact.PLAN] = voice.new_plan.format_map(words)
        if ask.decided:
            facts[Fact.TIMING] = voice.change_date.format_map(words) if when else voice.any_date
        actions = voice.actions if own else voice.their_actions
        return Wish(
            topic=Topic.CHANGE_PLAN,
            action=actions[Topic.CHANGE_PLAN].format_map(words).strip(),
            names=(ask.price.name, ask.price.id),
            own=own,
            decided=ask.decided,
            at_once=ask.when is Timing.IMMEDIATELY if ask.when else None,
        )

    def _plan_wish(self, ask: CancelAsk | ReactivateAsk, facts: dict[Fact, str]) -> Wish:
        voice, plan, cancel = self._voice, ask.subscription, self._request.cancel
        name = plan.name if plan else (cancel and cancel.missing_plan) or ""
        own = plan is not None and plan.customer == self._setting.customer.id
        topic = Topic.CANCEL if isinstance(ask, CancelAsk) else Topic.REACTIVATE
        facts[Fact.PLAN] = voice.plan.format(name=name)
        if isinstance(ask, CancelAsk) and ask.decided:
            today = cancel and cancel.wants_it_today
            facts[Fact.TIMING] = voice.stop_today if today else voice.any_date
        actions = voice.actions if own or plan is None else voice.their_actions
        return Wish(
            topic=topic,
            action=actions[topic].format(name=name),
            names=(name, plan.id) if plan else (name,),
            own=own,
            decided=isinstance(ask, ReactivateAsk) or ask.decided,
        )
