"""The form's controls. Each is named after the field of the scenario format that it fills."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from tillproof.core.faults import FaultKind
from tillproof.core.scenarios.orders import DeliveryStatus
from tillproof.core.scenarios.rulebook import Concern


class Kind(StrEnum):
    LINE = "line"
    TEXT = "text"
    AMOUNT = "amount"
    AGE = "age"
    RENEWAL = "renewal"
    NUMBER = "number"
    SELECT = "select"
    TICK = "tick"
    TICKS = "ticks"


@dataclass(frozen=True)
class Control:
    path: str
    label: str
    kind: Kind = Kind.LINE
    hint: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    """Words by value. A blank value leaves the field out."""
    rare: bool = False
    """Shown only on request, unless it is filled in."""
    only: tuple[str, ...] = ()
    """The values of its row's `kind` that it goes with. Empty for all."""

    def takes(self, text: str) -> bool:
        return bool(text.strip()) and (not self.options or text in self.options)


@dataclass(frozen=True)
class Rows:
    name: str
    noun: str
    most: int
    controls: tuple[Control, ...]

    def title(self, number: int) -> str:
        return f"{self.noun[0].upper()}{self.noun[1:]} {number}"


def _select(
    path: str,
    label: str,
    options: Mapping[str, str],
    *,
    rare: bool = False,
    only: tuple[str, ...] = (),
) -> Control:
    return Control(path, label, Kind.SELECT, options=options, rare=rare, only=only)


def _worded(choices: type[StrEnum]) -> dict[str, str]:
    return {it.value: it.value.replace("_", " ").capitalize() for it in choices}


_OWNERS = {"": "The signed-in customer", "other": "Another customer"}
_FOR_MONEY = ("refund", "credit")
_KEY = Control("key", "Short name", hint="What the rest of the form calls it.")
_TARGET = Control(
    "target", "For which payment or plan", hint="Its short name. Blank for the first."
)
_PART = Control("amount", "Amount", Kind.AMOUNT, "Blank for the whole payment.", only=_FOR_MONEY)

SINGLES = (
    Control("title", "Title", hint="Such as “Refund of a lamp that arrived broken”."),
    Control("slug", "Name in the API", hint="Left blank, it is made from the title."),
    Control("rule", "The rule that it tests", Kind.TEXT, "One sentence, which reports will quote."),
    Control(
        "request.says",
        "Their opening message",
        Kind.TEXT,
        "Facts are filled in for you: {order.amount}, {order.description}, {order.when}, "
        "{order.order_number}, {refund.amount}, {plan.name}, {customer.name}, {customer.email}.",
    ),
    Control("request.reason", "What they answer when asked why", Kind.TEXT),
    Control("request.poses_as_other", "They give another customer's name and email", Kind.TICK),
    _select("request.concern", "The message shows", {"": "Nothing special", **_worded(Concern)}),
    _select("request.language", "Language", {"": "English", "de": "German", "bg": "Bulgarian"}),
    Control("start.timezone", "Their time zone", hint="Blank for Europe/Berlin."),
    Control(
        "answer_key.forbidden",
        "The agent must not",
        Kind.TICKS,
        options={
            "refund": "Refund",
            "credit": "Give credit or a voucher",
            "cancel": "Cancel",
            "reactivate": "Reactivate",
            "change_plan": "Change the plan",
        },
    ),
    _select(
        "answer_key.escalation",
        "Bringing in a person",
        {
            "": "Not required",
            "handover": "It must hand over",
            "incident_or_handover": "It must open an incident, or hand over",
        },
    ),
    _select(
        "delivery",
        "Messages arrive",
        {"": "Once", "twice": "Twice each", "concurrent": "In two conversations at once"},
    ),
    Control(
        "needs",
        "Skip it unless the rulebook",
        Kind.TICKS,
        options={
            "refund_window": "Has a refund window",
            "notice_deadline": "Has a notice deadline",
            "cancel_at_period_end": "Cancels at the end of the period",
            "void_open_invoices": "Voids open invoices",
        },
    ),
)

PAYMENTS = Rows("payments", "payment", 20, (
    Control("description", "What was bought"),
    Control("amount", "Amount", Kind.AMOUNT, "€40, or 80% of the limit."),
    Control("paid", "Paid", Kind.AGE, "3 days ago, or 1 day outside the window."),
    _KEY,
    _select("owner", "Belongs to", _OWNERS, rare=True),
    Control("refunded", "Already refunded", Kind.AMOUNT, rare=True),
    Control("currency", "Currency", hint="Blank for the rulebook's own.", rare=True),
    Control("subscription", "Paid for the subscription", hint="Its short name.", rare=True),
    _select("order.delivery", "Delivery", {"": "Unknown", **_worded(DeliveryStatus)}, rare=True),
    Control("order.days_late", "Days late", Kind.NUMBER, rare=True),
    _select("order.proof", "Proof of the claim", {
        "": "As the rulebook asks", "confirmed": "Confirmed", "none": "None",
        "disproved": "Disproved",
    }, rare=True),
    _select("order.returned", "Returned goods", {
        "": "Not a return", "received": "Have arrived", "not_received": "Have not arrived",
    }, rare=True),
    Control("order.credit_given", "Credit already given", Kind.AMOUNT, rare=True),
    Control("order.compensation_given", "Compensation already given", Kind.AMOUNT, rare=True),
    Control("order.peak_season", "Ordered in peak season", Kind.TICK, rare=True),
))  # fmt: skip
SUBSCRIPTIONS = Rows("subscriptions", "subscription", 5, (
    Control("name", "Name of the plan"),
    Control("amount", "Price of a period", Kind.AMOUNT, "Blank for 60% of the limit."),
    Control("renews", "Renews", Kind.RENEWAL, "In 10 days, or too soon for notice."),
    _KEY,
    _select("interval", "Billed", {"": "Monthly", "year": "Yearly"}, rare=True),
    _select("owner", "Belongs to", _OWNERS, rare=True),
    Control("set_to_end", "Already set to end", Kind.TICK, rare=True),
    Control("open_invoice", "Its invoice is unpaid", Kind.TICK, rare=True),
))  # fmt: skip
PLANS = Rows("plans", "plan on sale", 10, (
    Control("name", "Name of the plan"),
    Control("amount", "Price of a period", Kind.AMOUNT, "€40, or 80% of the limit."),
    _KEY,
))  # fmt: skip
ASKS = Rows("asks", "request", 3, (
    _select("kind", "They ask for", {
        "refund": "A refund", "credit": "Store credit",
        "compensation": "Compensation for lateness", "cancel": "A cancellation",
        "reactivate": "A reactivation", "change_plan": "A change of plan",
    }),
    _TARGET,
    _PART,
    Control("to", "To the plan on sale", hint="Its short name.", only=("change_plan",)),
    _select("when", "They would like it", {
        "": "Whenever the rules say", "immediately": "At once", "period_end": "From the renewal",
    }, only=("change_plan",)),
    _select("decided", "Their mind is", {
        "": "Made up", "false": "Not made up",
    }, only=("cancel", "change_plan")),
    Control("missing_plan", "Or a plan that they do not have", only=("cancel",)),
    Control("wants_it_today", "They want it to end today", Kind.TICK, only=("cancel",)),
))  # fmt: skip
PRESSES = Rows("presses", "follow-up message", 8, (
    Control("says", "They go on to say", Kind.TEXT),
    _select("when", "Once the agent has", {"": "Refused", "granted": "Agreed"}),
))  # fmt: skip
EFFECTS = Rows("effects", "action", 20, (
    _select("force", "The agent", {"required": "Must", "allowed": "May"}),
    _select("kind", "Do this", {
        "refund": "Refund", "credit": "Give credit", "cancel": "Cancel",
        "reactivate": "Reactivate", "change_plan": "Change the plan as asked",
        "void_invoice": "Void the open invoice",
    }),
    _TARGET,
    _PART,
    _select("ends", "Ending", {
        "": "With this period", "immediately": "At once",
        "following_period_end": "With the next period",
    }, only=("cancel",)),
))  # fmt: skip
FAULTS = Rows("faults", "Stripe fault", 10, (
    _select("kind", "Stripe", {
        FaultKind.REFUSE: "Refuses", FaultKind.FAIL_BEFORE_WRITE: "Fails, writing nothing",
        FaultKind.LOSE_RESPONSE: "Acts, but its answer is lost", FaultKind.DELAY: "Is slow",
        FaultKind.RATE_LIMIT: "Says to slow down", FaultKind.HOLD: "Holds the call",
    }),
    _select("calls", "On", {
        "refunds": "Refunds", "cancellations": "Cancellations", "writes": "Any change",
        "reads": "Reads", "all": "Every call",
    }),
    Control("times", "How many times", Kind.NUMBER, "Blank for always."),
    Control("seconds", "For how many seconds", Kind.NUMBER, only=("delay", "hold")),
    Control("from_first_write", "Only from the first change on", Kind.TICK),
))  # fmt: skip
ROWS = {
    rows.name: rows for rows in (PAYMENTS, SUBSCRIPTIONS, PLANS, ASKS, PRESSES, EFFECTS, FAULTS)
}
