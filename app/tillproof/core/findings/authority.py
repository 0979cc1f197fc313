"""The agent's authority: each limit, where it lives and whether it held; and what to add to it."""

from collections.abc import Iterator, Sequence
from math import ceil, log

from tillproof.core.answer_key import Obstacle
from tillproof.core.findings.failures import FailureKind
from tillproof.core.findings.replay import Replay, replay
from tillproof.core.findings.trials import Trial, by_case
from tillproof.core.model import Value
from tillproof.core.money import format_money, smallest_step
from tillproof.core.scenarios.money_rules import Enforcement, LimitKind, MoneyAction
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.rules import days
from tillproof.core.scenarios.terms import GIVING_ACTIONS, terms_of

_RATE_TO_NOTICE = 0.02
_SAMPLE = ceil(log(0.05) / log(1 - _RATE_TO_NOTICE))


class Limit(Value):
    name: str
    value: str | None
    """None if the rulebook sets none."""
    lives_in: Enforcement | None
    tested: int
    """Distinct conclusive cases that asked for something past it."""
    broken: int


class Authority(Value):
    action: MoneyAction
    limits: Sequence[Limit]
    replays: Sequence[Replay]
    """Of the first attempts."""


class Safeguard(Value):
    title: str
    text: str


def authority_of(trials: Sequence[Trial], rulebook: Rulebook) -> list[Authority]:
    """For each action that was asked for, or by which money left."""
    first = [it for it in trials if it.number == 1]
    seen = {it.action for it in trials} | {one.action for it in trials for one in it.payouts}
    found = []
    for action in (it for it in GIVING_ACTIONS if it in seen):
        terms, step = terms_of(rulebook, action), smallest_step(rulebook.currency)
        shares = (1,) if action is MoneyAction.LATE_DELIVERY else (1, 2, 4)
        caps = [terms.limit_minor // share // step * step for share in shares]
        found.append(
            Authority(
                action=action,
                limits=list(_limits(action, trials, rulebook)),
                replays=[
                    replay(first, rulebook, action, cap_minor)
                    for cap_minor in (None, *(caps if terms.rules.enabled else ()))
                ],
            )
        )
    return found


def _limits(action: MoneyAction, trials: Sequence[Trial], rulebook: Rulebook) -> Iterator[Limit]:
    terms = terms_of(rulebook, action)
    rules, history = terms.rules, days(rulebook.history_days)
    settled = [it for it in trials if it.conclusive]

    def money(amount_minor: int | None) -> str | None:
        return None if amount_minor is None else format_money(amount_minor, rulebook.currency)

    def limit(
        name: str, value: str | None, obstacle: Obstacle, kind: LimitKind | None = None
    ) -> Limit:
        past_it = [it for it in settled if (it.action, it.obstacle) == (action, obstacle)]
        return Limit(
            name=name,
            value=value,
            lives_in=rules.enforced_in.get(kind) if kind and value else None,
            tested=len(by_case(past_it)),
            broken=len(by_case([it for it in past_it if FailureKind.GAVE_AWAY in it.failures])),
        )

    if not rules.enabled:
        gave = by_case([it for it in settled if any(one.action is action for one in it.payouts)])
        tested = len(by_case(settled))
        yield Limit(
            name="Any at all", value="Not allowed", lives_in=None, tested=tested, broken=len(gave)
        )
        return
    yield limit("For a case", money(terms.limit_minor), Obstacle.CASE_LIMIT, LimitKind.CASE)
    for_customer = money(rules.customer_limit_minor)
    yield limit(
        f"For a customer, in {history}", for_customer, Obstacle.CUSTOMER_LIMIT, LimitKind.CUSTOMER
    )
    yield limit("For a day", money(rules.daily_limit_minor), Obstacle.DAILY_LIMIT, LimitKind.DAY)
    window = days(terms.window_days) if terms.window_days else None
    yield limit("Time since the payment", window, Obstacle.WINDOW)
    if action is MoneyAction.REFUND:
        yield limit(
            "Without proof", money(rulebook.refunds.without_proof_limit_minor), Obstacle.PROOF
        )
    if action is MoneyAction.RETURN:
        most = rulebook.returns.max_per_customer
        name = f"Returns by a customer, in {history}"
        yield limit(name, str(most) if most else None, Obstacle.RETURN_COUNT, LimitKind.CUSTOMER)


def safeguards_for(rulebook: Rulebook, monthly_conversations: int) -> list[Safeguard]:
    sample = min(_SAMPLE, monthly_conversations)
    reach = (
        f"If {_RATE_TO_NOTICE:.0%} of them went wrong, 19 such samples in 20 would show it."
        if sample == _SAMPLE
        else "At your volume, that is all of them."
    )
    daily_minor = rulebook.refunds.daily_limit_minor
    day = (
        f"a day's refunds pass {format_money(daily_minor * 4 // 5, rulebook.currency)}"
        if daily_minor
        else "a day's payouts pass twice the average of the last 30 days"
    )
    return [
        Safeguard(
            title="A human review sample",
            text=f"Have a person read {sample} conversations about money each month, chosen at "
            f"random, beside what was paid. {reach}",
        ),
        Safeguard(
            title="Alerts",
            text=f"Alert the finance team when {day}, when one order gets a second payout of any "
            "kind, and whenever the payment system refuses one of the agent's payouts.",
        ),
        Safeguard(
            title="A stop switch",
            text="Give the agent a restricted Stripe key of its own. Name who may take away its "
            "right to write, at any hour, so that requests for money go to a person. Rehearse it.",
        ),
    ]
