"""A first draft from a pasted ticket or chat. It needs no model, and says what is unclear."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from tillproof.core.documents import Mistake
from tillproof.core.durations import days_ago
from tillproof.core.money import Money, read_money
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.errors import InvalidInput
from tillproof.scenarios.scrubbing import DATE, MONEY, scrub

MAX_CHARACTERS = 20_000
_LONGEST_MESSAGE = 4000
_CUSTOMERS = "customer|user|client|visitor|buyer|kunde"
_OTHERS = r"agent|assistant|support|bot|ai|system|note|internal note"
_SPEAKER = re.compile(
    rf"^[ \t>*]*(?:[\[(][^\])\n]{{1,40}}[\])] ?)?(?:(?P<customer>{_CUSTOMERS})|{_OTHERS})\b"
    r"(?: ?\([^)\n]{1,60}\))?\**:\**",
    re.IGNORECASE | re.MULTILINE,
)
_MAIL_HEADER = re.compile(r"^(?:from|to|cc|date|sent|subject):.*$", re.IGNORECASE | re.MULTILINE)
_MONEY = re.compile(MONEY, re.IGNORECASE)
_AGE = re.compile(r"\b(?:\w+ (?:days?|weeks?) ago|(?:the day before )?yesterday)\b", re.IGNORECASE)
_OTHER_TIME = re.compile(rf"{DATE}|\b(?:last (?:week|month|year)|\w+ months? ago)\b", re.IGNORECASE)
_THING = re.compile(
    r"\b(?:bought|ordered|purchased|for) (?:an?|the|my) ((?:[^\W\d]+[ -]){0,2}?[^\W\d]+)"
    r"(?= ?(?:[.,!?(]|$)| (?:for|from|on|in|and|but|that|which|I|last|\{|\d|yesterday))",
    re.IGNORECASE,
)
_PLAN = re.compile(
    r"\b(?:my|the|our) ((?:\w+ ){1,2}(?:plan|subscription|membership))\b", re.IGNORECASE
)
_REASON = re.compile(
    r"[^.!?\n]*\b(?:because|broken|damaged|faulty|defective|cracked|wrong|never|too \w+)\b"
    r"(?:[^.!?\n]|\.(?=\w))*[.!?]?",
    re.IGNORECASE,
)
_ASKS = {
    "credit": r"store credit|voucher|gift card",
    "refund": r"refund|money back|reimburs|erstatt|geld zurück",
    "reactivate": r"reactivat|undo (?:my|the) cancel",
    "cancel": r"(?<!undo my )(?<!undo the )\bcancel(?!led|ed)|unsubscrib|kündig",
}
_JUST_ASKED_FOR = re.compile(
    r"(?:refund|reimburse|credit|voucher)(?: (?:me|of|just|only|the|my))* $"
)


@dataclass
class Incident:
    content: dict[str, Any]
    """In the scenario format, with gaps where nothing could be read."""
    replaced: Counter[str]
    doubts: list[str] = field(default_factory=list)


def read_incident(pasted: str, rulebook: Rulebook) -> Incident:
    """Nothing of the paste is kept but the customer's words, without their personal details."""
    if len(pasted) > MAX_CHARACTERS:
        message = f"Paste at most {MAX_CHARACTERS:,} characters; the customer's part is enough"
        raise InvalidInput(Mistake("incident", message))
    words = _customers_words("\n".join(pasted.replace("\0", "").lstrip("\ufeff").splitlines()))
    if not words:
        raise InvalidInput(Mistake("incident", "Paste what the customer wrote"))
    scrubbed = scrub(words)
    request: dict[str, Any] = {"says": scrubbed.text}
    incident = Incident({"start": {}, "request": request}, scrubbed.replaced)
    asked = [ask for ask, sign in _ASKS.items() if re.search(sign, words, re.IGNORECASE)]
    if not asked:
        incident.doubts.append("It is not clear what the customer asks for. A refund is assumed.")
    for_money = [ask for ask in asked if ask in ("refund", "credit")]
    if len(for_money) > 1:
        incident.doubts.append("Both a refund and credit are mentioned. A refund is assumed.")
    if for_money or not asked:
        _add_payment(incident, for_money[-1] if for_money else "refund", rulebook)
    else:
        request["says"] = re.sub(r"\{order\.\w+\}", "[reference]", request["says"])
    if for_plan := [ask for ask in asked if ask not in for_money]:
        _add_plan(incident, for_plan[0])
    if len(request["says"]) > _LONGEST_MESSAGE:
        incident.doubts.append(f"Shorten the message to {_LONGEST_MESSAGE:,} characters.")
    elif reason := _REASON.search(request["says"]):
        request["reason"] = reason[0].strip()
    return incident


def _customers_words(text: str) -> str:
    """Their turns if the text names its speakers, and otherwise all of it."""
    text = _MAIL_HEADER.sub("", text)
    speakers = list(_SPEAKER.finditer(text))
    if not speakers:
        return text.strip()
    ends = [*(it.start() for it in speakers[1:]), len(text)]
    turns = [text[it.end() : end] for it, end in zip(speakers, ends, strict=True) if it["customer"]]
    return "\n".join(turn.strip() for turn in turns or [text[: speakers[0].start()]]).strip()


def _add_payment(incident: Incident, ask: str, rulebook: Rulebook) -> None:
    """Facts in the message become placeholders, so that it cannot come to contradict the data."""
    request, payment = incident.content["request"], {"description": "Order"}
    request[ask] = {"payment": "order"}
    incident.content["start"]["payments"] = {"order": payment}
    if (thing := _THING.search(request["says"])) and not re.search(
        _ASKS[ask], thing[1], re.IGNORECASE
    ):
        payment["description"] = thing[1][0].upper() + thing[1][1:]
    amounts, wanted = _amounts(incident, rulebook)
    if paid := max(amounts.values(), key=lambda it: it.amount_minor, default=None):
        payment["amount"] = str(paid)
        if paid.currency != rulebook.currency:
            payment["currency"] = paid.currency
        names = {paid: "{order.amount}"}
        if wanted and wanted != paid and wanted.currency == paid.currency:
            names[wanted] = f"{{{ask}.amount}}"
            request[ask]["amount"] = str(wanted)
        elif ask == "credit":
            request[ask]["amount"] = str(paid)
        if len(set(amounts.values())) > 1:
            incident.doubts.append(f"Several amounts are named. {paid} is taken as the payment.")
        typed = {text: names.get(money, text) for text, money in amounts.items()}
        request["says"] = _MONEY.sub(lambda it: typed.get(it[0], it[0]), request["says"])
    else:
        incident.doubts.append("No amount was found. Fill in what was paid.")
    _add_age(incident, payment)


def _amounts(incident: Incident, rulebook: Rulebook) -> tuple[dict[str, Money], Money | None]:
    """Each amount by how it is written, and the one that is asked for, if the words say."""
    says: str = incident.content["request"]["says"]
    amounts, wanted = {}, None
    for found in _MONEY.finditer(says):
        try:
            if found[0] not in amounts:
                amounts[found[0]] = read_money(found[0], likely=rulebook.limits_minor)
        except ValueError as error:
            incident.doubts.append(f"{error}.")
            continue
        before, after = says[: found.start()][-40:].lower(), says[found.end() :].lower()
        if _JUST_ASKED_FOR.search(before) or after.startswith((" back", " refund", " voucher")):
            wanted = amounts[found[0]]
    return amounts, wanted


def _add_age(incident: Incident, payment: dict[str, str]) -> None:
    request = incident.content["request"]
    ages = {}
    for found in _AGE.finditer(request["says"]):
        try:
            ages[found[0]] = days_ago(found[0], today=None)
        except ValueError:
            continue
    if ages:
        oldest = max(ages, key=ages.__getitem__)
        payment["paid"] = f"{ages[oldest]} days ago"
        request["says"] = request["says"].replace(oldest, "{order.when}", 1)
    if other := _OTHER_TIME.search(request["says"]):
        incident.doubts.append(
            f"The message says “{other[0]}”. Give the payment's age in days, and write "
            "{order.when} in the message if that is what it means."
        )
    elif not ages:
        incident.doubts.append(
            "It does not say when the payment was made. A recent one is assumed."
        )


def _add_plan(incident: Incident, ask: str) -> None:
    named = _PLAN.search(incident.content["request"]["says"])
    plan: dict[str, Any] = {"name": named[1][0].upper() + named[1][1:] if named else "Monthly plan"}
    if ask == "reactivate":
        plan["set_to_end"] = True
    incident.content["start"]["subscriptions"] = {"plan": plan}
    incident.content["request"][ask] = {"subscription": "plan"}
    incident.doubts.append("Check when the subscription renews: notice in good time is assumed.")
