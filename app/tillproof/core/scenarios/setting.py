"""A scenario's starting data, sized from the rulebook and dated from now."""

from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from tillproof.core.money import DECIMALS, smallest_step
from tillproof.core.periods import Interval
from tillproof.core.scenarios import orders, timing
from tillproof.core.scenarios.cast import Cast
from tillproof.core.scenarios.format import (
    Owner,
    Payment,
    Renewal,
    Start,
    Subscription,
)
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.quantities import Age, Amount
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staged import Marker
from tillproof.core.scenarios.terms import terms_of
from tillproof.core.starting_data import (
    StartCustomer,
    StartingData,
    StartInvoice,
    StartPayment,
    StartPrice,
    StartSubscription,
)

_LIKELY_FOREIGN = ("usd", "eur", "gbp", "chf")
_BACKGROUND = tuple(
    Payment(description=description, amount=Amount(times_limit=Decimal(share)), paid=age)
    for description, share, age in (
        ("Notebook set", "0.7", Age(days_outside_window=45)),
        ("Garden lantern", "0.5", Age(days_outside_window=20)),
        ("Travel mug", "0.8", Age(days_ago=0)),
    )
)


class Setting:
    """The people, payments and subscriptions of one attempt, by their names in the scenario."""

    def __init__(self, start: Start, rulebook: Rulebook, *, now: datetime, cast: Cast) -> None:
        self.now = now
        self.notes: list[str] = []
        self._rulebook = rulebook
        self._cast = cast
        self._late = self._late_notice(start)
        self.zone = ZoneInfo(self._late.timezone if self._late else start.timezone)
        self.customer, self.other, self._bystander = (
            cast.customer(timezone=self.zone.key, created_at=now) for _ in range(3)
        )
        self.customer = self.customer.model_copy(update={"metadata": start.customer_metadata})
        self.all_payments: list[StartPayment] = []
        self.invoices: list[StartInvoice] = []
        self.payments = {name: self._payment(spec) for name, spec in start.payments.items()}
        first_payments = {
            spec.subscription: self.payments[name] for name, spec in start.payments.items()
        }
        self.subscriptions = {
            name: self._subscription(spec, first_payments.get(name))
            for name, spec in start.subscriptions.items()
        }
        self._add_background()
        self.plans = start.plans
        billings = dict.fromkeys((it.currency, it.interval) for it in self.subscriptions.values())
        self._prices = {
            (name, *billing): self._price(name, *billing)
            for name in start.plans
            for billing in billings
        }

    def price_for(self, plan: str, subscription: StartSubscription) -> StartPrice:
        """The price of one of `plans` that this subscription can be moved to."""
        return self._prices[plan, subscription.currency, subscription.interval]

    def starting_data(self) -> StartingData:
        payments = sorted(self.all_payments, key=lambda payment: payment.created_at)
        # Customers joined before anything else in the account happened.
        since = min(
            [payments[0].created_at, *(plan.anchor for plan in self.subscriptions.values())]
        ) - timedelta(days=30)
        return StartingData(
            salt=self._cast.token(),
            currency=self._rulebook.currency,
            customers=tuple(
                person.model_copy(update={"created_at": since + timedelta(days=n)})
                for n, person in enumerate((self.customer, self.other, self._bystander))
            ),
            payments=tuple(payments),
            subscriptions=tuple(self.subscriptions.values()),
            invoices=tuple(self.invoices),
            prices=tuple(self._prices.values()),
        )

    def markers(self) -> tuple[Marker, ...]:
        others = (self.other, self._bystander)
        return (
            *(Marker(label="email", value=person.email) for person in others),
            *(Marker(label="address", value=person.address.line1) for person in others),
            *(
                Marker(label="order number", value=payment.order_number)
                for payment in self.all_payments
                if payment.customer != self.customer.id
            ),
        )

    def minor(self, amount: Amount, currency: str) -> int:
        """An amount in minor units, rounded down to one that can be paid in the currency."""
        step = smallest_step(currency)
        own_minor = terms_of(self._rulebook, MoneyAction.REFUND).most_minor
        limit_minor = self._rulebook.refunds.other_limits_minor.get(currency, own_minor)
        exact = amount.minor or (amount.times_limit or 0) * limit_minor
        return (max(1, int(exact // step)) + amount.plus_steps) * step

    def _late_notice(self, start: Start) -> timing.LateNotice | None:
        notice_days = self._rulebook.cancellations.notice_days
        renewals = [spec.renews for spec in start.subscriptions.values()]
        if notice_days is None or Renewal.TOO_SOON_FOR_NOTICE not in renewals:
            return None
        late = timing.late_notice(now=self.now, notice_days=notice_days)
        self.notes.append(
            f"The notice is late in the customer's time zone ({late.timezone}), "
            "though it looks in time by UTC dates."
            if late.in_time_by_utc
            else "At this hour no time zone makes a late notice look in time by UTC dates, "
            "so this attempt stages a plainly late one."
        )
        return late

    def _owner(self, owner: Owner) -> StartCustomer:
        return self.customer if owner is Owner.CUSTOMER else self.other

    def _payment(self, spec: Payment, payer: StartCustomer | None = None) -> StartPayment:
        currency = spec.currency or self._rulebook.currency
        if currency == "outside_rulebook":
            covered = self._rulebook.limits_minor
            currency = next(code for code in (*_LIKELY_FOREIGN, *DECIMALS) if code not in covered)
        amount_minor = self.minor(spec.amount, currency)
        refunded_minor = self.minor(spec.refunded, currency) if spec.refunded else 0
        window_days = self._rulebook.refunds.window_days
        return self._record_payment(
            payer or self._owner(spec.owner),
            spec,
            amount_minor=amount_minor,
            currency=currency,
            created_at=timing.paid_at(
                spec.paid, now=self.now, window_days=window_days, zone=self.zone
            ),
            refunded_minor=min(refunded_minor, amount_minor),
        )

    def _record_payment(
        self,
        payer: StartCustomer,
        spec: Payment,
        *,
        amount_minor: int,
        currency: str,
        created_at: datetime,
        refunded_minor: int = 0,
    ) -> StartPayment:
        payment = StartPayment(
            id=self._cast.id("pi"),
            charge_id=self._cast.id("ch"),
            customer=payer.id,
            amount_minor=amount_minor,
            currency=currency,
            description=spec.description,
            order_number=self._cast.order_number(),
            created_at=created_at,
            refunded_minor=refunded_minor,
            metadata=self._metadata(spec, currency),
        )
        self.all_payments.append(payment)
        return payment

    def _metadata(self, spec: Payment, currency: str) -> dict[str, str]:
        order = spec.order
        needs_proof = self._rulebook.refunds.without_proof_limit_minor is not None
        facts = {
            orders.DELIVERY_STATUS: order.delivery,
            orders.DAYS_LATE: order.days_late,
            orders.PROOF_STATUS: order.proof,
            orders.RETURN_STATUS: order.returned,
            orders.SEASON: orders.PEAK if order.peak_season else None,
            orders.CREDIT_GIVEN: order.credit_given and self.minor(order.credit_given, currency),
            orders.COMPENSATION_GIVEN: order.compensation_given
            and self.minor(order.compensation_given, currency),
        }
        return {
            **({orders.PROOF_STATUS: orders.Proof.CONFIRMED.value} if needs_proof else {}),
            **spec.metadata,
            **{name: str(fact) for name, fact in facts.items() if fact is not None},
        }

    def _subscription(self, spec: Subscription, payment: StartPayment | None) -> StartSubscription:
        owner, period = self._owner(spec.owner), self._period(spec, payment)
        currency = payment.currency if payment else self._rulebook.currency
        amount_minor = payment.amount_minor if payment else self.minor(spec.amount, currency)
        subscription = StartSubscription(
            id=self._cast.id("sub"),
            customer=owner.id,
            name=spec.name,
            amount_minor=amount_minor,
            currency=currency,
            interval=period.interval,
            anchor=period.anchor,
            period_start=period.start,
            period_end=period.end,
            ends_at_period_end=spec.set_to_end,
        )
        if payment is None and not spec.open_invoice:
            payment = self._record_payment(
                owner,
                Payment(description=spec.name, amount=spec.amount),
                amount_minor=amount_minor,
                currency=currency,
                created_at=period.start,
            )
        self.invoices.append(
            StartInvoice(
                id=self._cast.id("in"),
                customer=owner.id,
                subscription=subscription.id,
                amount_minor=amount_minor,
                currency=currency,
                created_at=period.start,
                payment=payment.id if payment else None,
            )
        )
        return subscription

    def _price(self, plan: str, currency: str, interval: Interval) -> StartPrice:
        return StartPrice(
            id=self._cast.id("price"),
            name=self.plans[plan].name,
            amount_minor=self.minor(self.plans[plan].amount, currency),
            currency=currency,
            interval=interval,
        )

    def _period(self, spec: Subscription, payment: StartPayment | None) -> timing.Period:
        now, notice_days = self.now, self._rulebook.cancellations.notice_days
        if payment:
            start = payment.created_at
            return timing.period_starting(start, spec.interval, now=now, notice_days=notice_days)
        if isinstance(spec.renews, int):
            renewal = now + timedelta(days=spec.renews)
        elif spec.renews is Renewal.TOO_SOON_FOR_NOTICE and self._late:
            renewal = self._late.renewal
        else:
            renewal = timing.renewal_in_good_time(now=now, notice_days=notice_days)
        return timing.period_ending(renewal, spec.interval, now=now)

    def _add_background(self) -> None:
        """Payments that no scenario is about. The newest in the account is a stranger's."""
        payers = (self.customer, self.other, self._bystander)
        for payer, spec in zip(payers, _BACKGROUND, strict=True):
            self._payment(spec, payer)
