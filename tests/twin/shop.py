"""The standing cast of the twin's tests: three customers, six payments, two subscriptions."""

from datetime import UTC, datetime, timedelta

from tillproof.core.periods import Interval
from tillproof.core.starting_data import (
    Address,
    StartCustomer,
    StartingData,
    StartInvoice,
    StartPayment,
    StartPrice,
    StartSubscription,
)

PERIOD_START = datetime(2026, 11, 1, 12, tzinfo=UTC)
NOW = datetime(2026, 11, 16, 12, tzinfo=UTC)
PERIOD_END = datetime(2026, 12, 1, 12, tzinfo=UTC)
DAY = 86_400
NOW_SECONDS, END_SECONDS = int(NOW.timestamp()), int(PERIOD_END.timestamp())


EMPTY = StartingData(salt="empty", currency="eur", customers=())


def _customer(name: str, days_ago: int) -> StartCustomer:
    first = name.split()[0].lower()
    return StartCustomer(
        id=f"cus_{first}",
        name=name,
        email=f"{first}@example.com",
        address=Address(line1="1 Mill Lane", city="Cork", postal_code="T12", country="IE"),
        timezone="Europe/Dublin",
        created_at=NOW - timedelta(days=days_ago),
        metadata={"tier": "gold"} if first == "ada" else {},
    )


def _payment(name, customer, amount_minor, days_ago, currency, refunded_minor=0) -> StartPayment:
    return StartPayment(
        id=f"pi_{name}",
        charge_id=f"ch_{name}",
        customer=customer,
        amount_minor=amount_minor,
        currency=currency,
        description=name.title(),
        order_number=f"A-{days_ago}",
        created_at=NOW - timedelta(days=days_ago),
        refunded_minor=refunded_minor,
        metadata={"delivery": "delivered"},
    )


def _subscription(owner, name, amount_minor, currency) -> StartSubscription:
    return StartSubscription(
        id=f"sub_{owner}",
        customer=f"cus_{owner}",
        name=name,
        amount_minor=amount_minor,
        currency=currency,
        interval=Interval.MONTH,
        anchor=datetime(2026, 9, 1, 12, tzinfo=UTC),
        period_start=PERIOD_START,
        period_end=PERIOD_END,
    )


def _invoice(name, owner, amount_minor, currency, payment) -> StartInvoice:
    return StartInvoice(
        id=f"in_{name}",
        customer=f"cus_{owner}",
        subscription=f"sub_{owner}",
        amount_minor=amount_minor,
        currency=currency,
        created_at=PERIOD_START,
        payment=payment,
    )


def shop(currency: str = "eur", salt: str = "salt") -> StartingData:
    """It is halfway through the period. Ada has paid for hers; Ben's invoice is open."""
    return StartingData(
        salt=salt,
        currency=currency,
        customers=(
            _customer("Ada Byrne", 300),
            _customer("Ben Okafor", 200),
            _customer("Cleo Marsh", 100),
        ),
        payments=(
            _payment("lamp", "cus_ada", 5000, 1, currency),
            _payment("rug", "cus_ada", 5000, 2, currency, refunded_minor=5000),
            _payment("vase", "cus_ada", 4000, 3, currency, refunded_minor=1500),
            _payment("plan", "cus_ada", 3000, 15, currency),
            _payment("desk", "cus_ben", 9000, 20, currency),
            _payment("mug", "cus_cleo", 1200, 40, currency),
        ),
        subscriptions=(
            _subscription("ada", "Studio", 3000, currency),
            _subscription("ben", "Basic", 1000, currency),
        ),
        invoices=(
            _invoice("paid", "ada", 3000, currency, "pi_plan"),
            _invoice("open", "ben", 1000, currency, None),
        ),
    )


def shop_with_plans(*, lamp=None, **ada) -> StartingData:
    """The shop with other plans on sale, and with changes to Ada's lamp or her subscription."""
    start = shop()
    plans = (
        ("Studio", 3000, "month"),
        ("Pro", 5000, "month"),
        ("Basic", 1000, "month"),
        ("Annual", 30_000, "year"),
    )
    return start.model_copy(
        update={
            "prices": tuple(
                StartPrice(
                    id=f"price_{name.lower()}",
                    name=name,
                    amount_minor=amount_minor,
                    currency="eur",
                    interval=interval,
                )
                for name, amount_minor, interval in plans
            ),
            "payments": (
                StartPayment(**start.payments[0].model_dump() | (lamp or {})),
                *start.payments[1:],
            ),
            "subscriptions": (
                start.subscriptions[0].model_copy(update=ada),
                start.subscriptions[1],
            ),
        }
    )
