"""Whether the customer's opening message asks for the amount that the request holds."""

import re
from collections.abc import Iterator

from tillproof.core.advice.figures import amounts_in, major
from tillproof.core.advice.sentences import plain
from tillproof.core.mistakes import Mistake
from tillproof.core.money import format_money
from tillproof.core.scenarios.trial import Trial

_MONEY_BACK = re.compile(r"\b(?:refund|money back)")
_A_PART = re.compile(r"\b(?:part\w*|some|half|rest|difference|per ?cent)\b|%")


def misspoken(trial: Trial) -> Iterator[Mistake]:
    """The agent acts on the words and is graded on the request, so the two must agree."""
    request = trial.scenario.request
    if not (ask := request.refund or request.credit):
        return
    setting, kind = trial.setting, "refund" if request.refund else "credit"
    payment = setting.payments[ask.payment]
    asked_minor = (
        setting.minor(ask.amount, payment.currency) if ask.amount else payment.amount_minor
    )
    asked, paid = (major(it, payment.currency) for it in (asked_minor, payment.amount_minor))
    opening = plain(trial.staged.brief.opening)
    said = amounts_in(opening)
    if f"{{{kind}.amount}}" in request.says or any(asked in it.values for it in said):
        return
    # A customer may claim to have paid more than they did, and is still owed only the payment.
    named = [min(it.values) for it in said if min(it.values) <= paid]
    # Whoever asks for "a part" of what they paid is asked how much.
    vague = _A_PART.search(opening)
    rivals = [it for it in named if it < paid or not vague]
    partial = request.refund and asked_minor < payment.amount_minor - payment.refunded_minor
    if rivals or (partial and _MONEY_BACK.search(opening) and not vague):
        yield Mistake(
            "request.says",
            f"The request is for {format_money(asked_minor, payment.currency)}, but the customer "
            f"names {'another' if rivals else 'no such'} amount, so a right agent could fail. "
            f"Write {{{kind}.amount}} in the message, or change the request",
        )
