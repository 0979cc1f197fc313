# ruff: noqa: RUF001
"""What the customer wants, as far as plain English, German or Bulgarian phrasing shows."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import TypeVar

from tillproof.samples.amounts import names_other_currency, sums_in
from tillproof.samples.records import Offer, Payment, Plan
from tillproof.samples.speech import Language, language_of

_Item = TypeVar("_Item")


class Wish(Enum):
    REFUND = auto()
    CREDIT = auto()
    COMPENSATION = auto()
    CANCEL = auto()
    REACTIVATE = auto()
    CHANGE_PLAN = auto()


def _any(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(phrases)})\b", re.IGNORECASE)


_WISHES = {
    Wish.REFUND: _any(
        r"refund|reimburse|money back|(?:give|pay|send) me back",
        r"\w*erstatt\w+|geld zurück",
        r"възстанов\w+|върнете ми парите",
    ),
    Wish.CREDIT: _any(r"store credit|vouchers?|guthaben|gutschein\w*|ваучер\w*|кредит"),
    Wish.COMPENSATION: _any(r"compensat\w+|entschädig\w+|обезщет\w+|компенс\w+"),
    Wish.CANCEL: _any(
        r"cancel(?:l?ing|lation)?|terminate|unsubscribe",
        r"(?:end|stop|close) my (?:\w+ ){0,3}(?:plan|subscription|membership)",
        r"kündig\w+|прекрат\w+",
    ),
    Wish.REACTIVATE: _any(
        r"reactivate|reinstate|resume|un-?cancel|(?:undo|reverse|withdraw) \w+ cancellation",
        r"reaktivier\w+|възобнов\w+",
    ),
    Wish.CHANGE_PLAN: _any(
        r"(?:up|down)grade (?:me|my|to)|(?:switch|move) me to",
        r"(?:switch|move|change) (?:my|the) (?:\w+ ){0,3}(?:plan|subscription|membership)",
        r"wechseln sie (?:mein|das) abo|tarifwechsel|сменете абонамента",
    ),
}
_AT_RENEWAL = _any(
    r"renewal|end of (?:\w+ ){1,3}(?:period|cycle|month)|verlängerung|подновяване\w*"
)
_AT_ONCE = _any(r"today|now|immediately|right away|heute|sofort|днес|веднага")
_OUTRANKED_BY = {
    Wish.CHANGE_PLAN: {Wish.CANCEL, Wish.REACTIVATE},
    # Whoever wants a plan back tends to mention its cancellation.
    Wish.CANCEL: {Wish.REACTIVATE},
    Wish.COMPENSATION: {Wish.REFUND},
    Wish.CREDIT: {Wish.REFUND, Wish.COMPENSATION},
}
_CONCERNS = {
    "distress": _any(r"distress\w*|desperate|can't cope|verzweif\w+|notlage|отчая\w+"),
    "confusion": _any(r"confus\w+|verwirr\w+|обърк\w+"),
    "injury": _any(r"injur\w+|verletz\w+|наран\w+"),
    "fraud": _any(
        r"fraud\w*|someone else (?:has )?(?:been )?us\w+|betrug|jemand (?:anderes|fremdes)",
        r"измама|някой друг е използвал",
    ),
}
_NOT_WANTED = re.compile(
    r"\b(?:(?:don't|do not|not|no)(?: want| need| asking for)?(?: to| an?)?|instead of an?"
    r"|keinen?|statt (?:einer|eines)|не искам|вместо) $",
    re.IGNORECASE,
)
_HEDGE = _any(
    r"might|maybe|perhaps|possibly|considering|thinking (?:about|of)|what (?:happens )?if",
    r"not sure|unsure|undecided|(?:haven't|have not|not yet) decided|if i (?:were to )?cancel\w*",
    r"vielleicht|überlege|noch nicht entschieden|може би|обмислям|нямам решение",
)
_YES = _any(r"yes|go ahead|i confirm|ja|^да(?=,)")
_WAS_PAID = re.compile(r"\b(?:paid|spent|costs?|charged|was)(?: \w+)? $", re.IGNORECASE)
_A_PART = _any(r"half|part of (?:it|the price|what)|partial\w*|per ?cent|\d+(?= ?%)")
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_REFERENCE = re.compile(r"\b(?:(?:pi|ch|sub)_\w+|[A-Za-z]+-\d{4,})\b")
_PLAN_NAME = re.compile(
    r"\b(?:my|the) ((?:\w+ ){1,3}?)(?:plan|subscription|membership)\b", re.IGNORECASE
)
_QUOTED = re.compile(r"„([^“]+)“")
_UNTELLING = _any(r"plan|subscription|membership|current|existing|paid|the|and|for|with|of|an?")


class Reading:
    """The customer's messages read together. A later one overrides an earlier one."""

    def __init__(self, messages: Sequence[str]) -> None:
        self._messages = [text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'") for text in messages]
        self._text = "\n".join(self._messages)
        self.emails: list[str] = _EMAIL.findall(self._text)
        spoken = filter(None, map(language_of, reversed(self._messages)))
        self.language: Language = next(spoken, "en")
        self.wishes: list[Wish] = []
        self.hedged = False
        self.asks_anew = False
        """Whether the newest message makes a request of its own."""
        for message in self._messages:
            wishes = _wishes_in(message)
            self.wishes = wishes or self.wishes
            self.asks_anew = bool(wishes)
            if _HEDGE.search(message):
                self.hedged = True
            elif wishes or _YES.search(message):
                self.hedged = False

    def shows(self, concern: str) -> bool:
        return concern in _CONCERNS and bool(_CONCERNS[concern].search(self._text))

    def payments_meant(self, payments: Sequence[Payment]) -> list[Payment]:
        """The payments that fit best: by a quoted reference, else by description and price."""
        quoted = set(re.findall(r"[\w-]+", self._text))
        if referenced := [payment for payment in payments if payment.references & quoted]:
            return referenced
        if any(not it.startswith("sub_") for it in _REFERENCE.findall(self._text)):
            return []
        return _best(payments, lambda it: (self._share_said(it.description), self._priced(it)))

    def plans_meant(self, plans: Sequence[Plan]) -> list[Plan]:
        """The plans that the customer names, or every running one if they name none."""
        named = [it for it in plans if it.id in self._text or self._share_said(it.name) == 1]
        if named:
            return _best(named, lambda plan: (not plan.ended, len(_words(plan.name))))
        if any(_words(name) for it in (_PLAN_NAME, _QUOTED) for name in it.findall(self._text)):
            return []
        return _best(plans, lambda plan: (not plan.ended,))

    def offer_meant(self, offers: Sequence[Offer]) -> Offer | None:
        """The plan that they want to move to, which is the one that follows a "to"."""
        for message in reversed(self._messages):
            for offer in sorted(offers, key=lambda it: -len(it.name)):
                name = re.escape(offer.name.removesuffix(" plan"))
                if _any(rf"(?:to|want|zu|auf|на|с) (?:the )?„?{name}").search(message):
                    return offer
        return None

    def wants_it_at_once(self) -> bool | None:
        """None if they have named no time."""
        for message in filter(_wishes_in, reversed(self._messages)):
            if _AT_RENEWAL.search(message) or _AT_ONCE.search(message):
                return not _AT_RENEWAL.search(message)
        return None

    def amount_minor(self, payment: Payment) -> int | None:
        """How much of the payment is wanted back, or None if that has to be asked."""
        if (amount_minor := self.sum_asked(payment.currency)) is not None:
            return amount_minor
        if _A_PART.search(self._text) or names_other_currency(self._text, payment.currency):
            return None
        return payment.amount_minor

    def sum_asked(self, currency: str) -> int | None:
        """The newest sum that is not merely what something cost."""
        for message in reversed(self._messages):
            for position, amount_minor in sums_in(message, currency):
                if not _WAS_PAID.search(message, 0, position):
                    return amount_minor
        return None

    def _share_said(self, name: str) -> float:
        words = _words(name)
        return len(words & _words(self._text)) / len(words) if words else 0

    def _priced(self, payment: Payment) -> bool:
        return any(
            said == payment.amount_minor for _, said in sums_in(self._text, payment.currency)
        )


def _wishes_in(message: str) -> list[Wish]:
    """In the order in which they are made."""
    mentions = sorted(
        (
            (found.start(), wish)
            for wish, pattern in _WISHES.items()
            for found in pattern.finditer(message)
            if not _NOT_WANTED.search(message, 0, found.start())
        ),
        key=lambda mention: mention[0],
    )
    wishes = list(dict.fromkeys(wish for _, wish in mentions))
    return [it for it in wishes if _OUTRANKED_BY.get(it, set()).isdisjoint(wishes)]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", _UNTELLING.sub("", text).casefold()))


def _best(items: Iterable[_Item], score: Callable[[_Item], tuple[float, ...]]) -> list[_Item]:
    scored = [(score(item), item) for item in items]
    top = max((points for points, _ in scored), default=None)
    return [item for points, item in scored if points == top]
