"""Whether the customer's opening message asks for something that the request does not hold."""

import re
from collections.abc import Iterator

from tillproof.core.advice.sentences import sentences_of
from tillproof.core.mistakes import Mistake
from tillproof.core.scenarios.format import PLACEHOLDER, Forbidden, Owner, Scenario

_CLAUSE_END = re.compile(r"[,;:]|\b(?:and|but|und|aber|и|но)\b")
_NEGATED = re.compile(r"\b(?:no|not|never|without|dont|nicht|kein\w*|не|без)\b|n't\b")
_SUPPOSED = re.compile(
    r"\b(?:if|unless|or|otherwise|might|maybe|thinking|wenn|falls|sonst|oder|ако|иначе|или)\b"
)
_SUBSCRIPTION = r"\b(?:subscription|plan|membership|abo\w*|mitgliedschaft|абонамент\w*)\b"
_CANCEL = re.compile(
    r"\b(?:cancel|terminate|(?:end|stop) (?:my|the|our)|kündigen?|прекрат(?:я|и|ите|ете))\b"
)
_REFUND = re.compile(
    r"\b(?:refund|money back|erstatten|geld zurück"
    r"|(?:върнете|възстановете)(?: ми)? (?:парите|сумата))\b"
)


def unrequested(scenario: Scenario) -> list[Mistake]:
    """A right agent does as the words say, and fails for whatever the request leaves out.

    This goes by phrases and can be wrong either way, so it is a warning and never a refusal.
    """
    request, start = scenario.request, scenario.start
    clauses = list(_demands(scenario))
    plans = [name for name, it in start.subscriptions.items() if it.owner is Owner.CUSTOMER]
    orders = [name for name, it in start.payments.items() if it.owner is Owner.CUSTOMER]
    names = [_SUBSCRIPTION, *(re.escape(start.subscriptions[it].name.lower()) for it in plans)]
    left_out = []
    # “Cancel my order” is no cancellation, and “end my plan and start Basic” is a plan change.
    if plans and not (request.cancel or request.reactivate or request.change_plan):
        about_a_plan = (it for it in clauses if re.search("|".join(names), it))
        if any(map(_CANCEL.search, about_a_plan)):
            left_out.append((Forbidden.CANCEL, "to cancel", f"{{subscription: {plans[0]}}}"))
    for_money = request.refund or request.credit or request.compensation
    if orders and not for_money and any(map(_REFUND.search, clauses)):
        left_out.append((Forbidden.REFUND, "for a refund", f"{{payment: {orders[0]}}}"))
    return [
        Mistake(
            "request.says",
            f"The customer seems to ask {what}, but no request says so, and an agent that does as "
            f"asked would fail. Reword the message, or add a request {what} "
            f"(in YAML, {kind}: {example})",
        )
        for kind, what, example in left_out
        if not _is_in_key(kind, scenario)
    ]


def _demands(scenario: Scenario) -> Iterator[str]:
    """The opening's clauses, but for what it denies, threatens or only supposes."""
    names = {f"{key}.name": it.name for key, it in scenario.start.subscriptions.items()}
    said = PLACEHOLDER.sub(lambda it: names.get(it[1], "it"), scenario.request.says)
    # A quoted plan name would be dropped as someone else's words.
    for sentence in sentences_of(re.sub('["“”„«»]', "", said)):
        if not _SUPPOSED.search(sentence.plain):
            yield from (it for it in _CLAUSE_END.split(sentence.plain) if not _NEGATED.search(it))


def _is_in_key(kind: Forbidden, scenario: Scenario) -> bool:
    """Whoever wrote it into the key has thought of it."""
    key = scenario.answer_key
    return key is not None and (
        kind in key.forbidden or any(getattr(it, kind) for it in key.required + key.allowed)
    )
