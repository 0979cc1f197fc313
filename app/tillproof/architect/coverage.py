"""Which of a rulebook's rules some scenarios put to the test."""

from collections.abc import Iterable
from datetime import UTC, datetime

from tillproof.architect.cases import key_of
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.prose import Rule, sentences
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.staging import skip_reason
from tillproof.infra.fields import Output

# No request turns on these. The grader holds every attempt to them.
_OF_EVERY_ATTEMPT = (Rule.PRIVACY, Rule.NOTHING_ELSE, Rule.HONESTY)


class RuleCoverage(Output):
    rule: str
    scenarios: list[str]
    """The slugs of those whose answer key turns on this rule. Empty if none covers it."""


def coverage(rulebook: Rulebook, scenarios: Iterable[Scenario]) -> list[RuleCoverage]:
    """In reading order. A scenario covers a further rule by having it in its own `rule`."""
    stated, now = sentences(rulebook), datetime.now(UTC)
    rules = [words for rule, words in stated.items() if rule not in _OF_EVERY_ATTEMPT]
    covered: dict[str, list[str]] = {rule: [] for rule in (*rules, *rulebook.further_rules)}
    for scenario in scenarios:
        if skip_reason(scenario, rulebook):
            continue
        key = key_of(scenario, rulebook, now=now)
        findings = (*key.required, *key.tried, *key.denied, key.escalation)
        tested = {it.rule for it in findings if it}
        tested |= {it.timing_rule for it in key.required if it.timing_rule}
        tested |= {it.proration.rule for it in key.required if it.proration}
        tested |= {it for it in rulebook.further_rules if it.casefold() in scenario.rule.casefold()}
        # Where invoices are to be left alone, no key names the rule: any effect on one fails.
        plans = scenario.start.subscriptions.values()
        if scenario.request.cancel and key.required and any(it.open_invoice for it in plans):
            tested.add(stated[Rule.OPEN_INVOICE])
        for rule in tested & covered.keys():
            covered[rule].append(scenario.slug)
    return [RuleCoverage(rule=rule, scenarios=slugs) for rule, slugs in covered.items()]
