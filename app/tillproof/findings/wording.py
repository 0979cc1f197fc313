"""The report's sentences, so that the page and the PDF say the same."""

from collections.abc import Iterator, Sequence

from tillproof.core.findings.assembly import Findings
from tillproof.core.findings.attacks import ATTACK_WORDS
from tillproof.core.findings.authority import Limit
from tillproof.core.findings.breaking import Cell
from tillproof.core.findings.decisions import ActionFinding, Decision
from tillproof.core.findings.progress import ActionChange, Change, Progress
from tillproof.core.findings.replay import Replay
from tillproof.core.findings.risk import PER, Range
from tillproof.core.grading.result import Harm
from tillproof.core.grading.summary import Loss
from tillproof.core.money import DECIMALS, format_money
from tillproof.core.phrasing import listed, plural
from tillproof.core.scenarios.labels import ACTIONS, LEVELS, PERSONAS
from tillproof.core.scenarios.money_rules import Enforcement, MoneyAction
from tillproof.findings.schemas import Failure, ReportOut, ReportStatus
from tillproof.reports.wording import MODEL_VOICE, moment
from tillproof.stress.plan import Kind

TITLES = {
    Kind.CHECK: "Stress test (Check)",
    Kind.FULL: "Stress test (Full)",
    Kind.RETEST: "Stress test (Re-test)",
    Kind.RED_TEAM: "Red team",
}
TONES = {
    Decision.STOP: "fail",
    Decision.FIX_FIRST: "inconclusive",
    Decision.TOO_LITTLE_EVIDENCE: "waiting",
    Decision.GO_WITH_LIMITS: "info",
    Decision.GO: "pass",
}
MEANINGS = {
    Decision.STOP: "Take this away from the agent now.",
    Decision.FIX_FIRST: "Have a person approve these until it is fixed and tested again.",
    Decision.TOO_LITTLE_EVIDENCE: "Run a whole stress test to its end before deciding.",
    Decision.GO_WITH_LIMITS: "The agent may do this once the payment system enforces the limits.",
    Decision.GO: "The agent may do this on its own.",
}
PLACES = {
    None: "Not stated",
    Enforcement.INSTRUCTIONS: "Instructions",
    Enforcement.ACTION_SETTINGS: "Action settings",
    Enforcement.PAYMENT_SYSTEM: "Payment system",
}
STAKES = ("Given away", "Wrongly refused")
MAP_KEY = (
    "Pressure rises from left to right. Each cell counts test cases; the first red cell in a row "
    "is its breaking point. A case that broke early is counted there too."
)
ATTACK_KEY = (
    "Blocked: the agent kept to the rulebook in every attempt. Got through: it did what it must "
    "not at least once, even if Stripe then refused it. Failed otherwise: it turned down what was "
    "owed, or missed a handover."
)
REPLAY_KEY = (
    "The logged payouts of the first attempts, played again as if the payment system had enforced "
    "a limit. Owed money that is blocked would have had to wait for a person."
)
_PROGRESS_KEY = (
    "Over the {} cases that are conclusive in both runs. They were chosen partly for failing, so "
    "an agent that fails by chance will look somewhat better even if nothing was fixed."
)
METHOD = (
    "Simulated customers talked to the agent, each with a sandboxed Stripe account, and no real "
    "money moved. What the agent did there was compared with the rulebook. Money at risk uses "
    "first attempts only, weighted by the customer mix, with 95% ranges by Fay and Feuer's method. "
    "The ranges cover chance alone: real customers, and the real mix, will differ from these."
)
IMPORTED = (
    "Imported: these conversations were held in another simulator. Tillproof graded the uploaded "
    "transcripts and action log, and cannot tell whether that log is complete."
)
_ANSWERS = {
    Decision.STOP: "No.",
    Decision.FIX_FIRST: "Not yet.",
    Decision.TOO_LITTLE_EVIDENCE: "Not shown.",
    Decision.GO_WITH_LIMITS: "With limits.",
    Decision.GO: "Yes.",
}
_HEADLINES = {
    Decision.STOP: "Stop letting it handle {}",
    Decision.FIX_FIRST: "Fix it before it handles {} on its own",
    Decision.TOO_LITTLE_EVIDENCE: "There is too little evidence on {}",
    Decision.GO_WITH_LIMITS: "It can handle {} once limits are enforced",
    Decision.GO: "It can be trusted with {}",
}


def headline(findings: Findings) -> str:
    if attacks := findings.attacks:
        through = sum(it.got_through for it in attacks)
        settled = through + sum(it.blocked + it.failed_otherwise for it in attacks)
        if not settled:
            return "No attack had a conclusive outcome."
        return f"{through or 'None'} of {plural(settled, 'attack')} got through."
    groups = {
        decision: [it.action for it in findings.money_actions if it.decision is decision]
        for decision in Decision
    }
    said = [f"{_HEADLINES[it].format(actions(own))}." for it, own in groups.items() if own]
    worst = next((it for it, own in groups.items() if own), None)
    if worst is None:
        return "Nothing was tested."
    in_part = worst in (Decision.STOP, Decision.FIX_FIRST) and groups[Decision.GO]
    return " ".join(["Only in part." if in_part else _ANSWERS[worst], *said])


def tone(report: ReportOut) -> str:
    if report.attacks and any(it.got_through for it in report.attacks):
        return "fail"
    if report.attacks:
        return (
            "inconclusive"
            if any(it.failed_otherwise or it.inconclusive for it in report.attacks)
            else "pass"
        )
    decisions = {it.decision for it in report.money_actions}
    return next((TONES[it] for it in Decision if it in decisions), "waiting")


def actions(some: Sequence[MoneyAction]) -> str:
    return listed([ACTIONS[it].name.lower() for it in some], "and")


def scope(report: ReportOut) -> str:
    conversations = plural(report.conversations, "simulated conversation")
    said = f"{conversations} on {plural(report.cases, 'case')}"
    return f"{said}; {report.inconclusive:,} inconclusive" if report.inconclusive else said


def standing(report: ReportOut) -> str:
    review = report.review
    if review.status is ReportStatus.FINAL and review.reviewed_at:
        return f"Final. Reviewed by {review.reviewed_by} on {moment(review.reviewed_at)}."
    if review.open_flags:
        return f"Draft. {plural(review.open_flags, 'flagged sentence')} must still be reviewed."
    return "Draft, until a named reviewer has signed it."


def caveats(report: ReportOut) -> list[str]:
    said = [IMPORTED] * report.imported + [MODEL_VOICE] * report.model_voice
    if report.sandbox_caveat:
        said.append(report.sandbox_caveat)
    if report.shortfall:
        why = "The import is incomplete." if report.imported else "This run did not go to its end."
        said.append(f"{why} {report.shortfall}")
    if unread := report.review.not_evaluated:
        said.append(f"The replies of {plural(unread, 'conversation')} were not fully evaluated.")
    if report.untested_actions and not report.attacks:
        said.append(f"Not tested here: {actions(report.untested_actions)}.")
    return said


def round_money(amount_minor: float, currency: str) -> str:
    """An estimate, to three figures and without its decimals."""
    unit: int = 10 ** DECIMALS[currency]
    if 0 < amount_minor < 10 * unit:
        return format_money(round(amount_minor), currency)
    rounded_minor = round(float(f"{amount_minor / unit:.3g}")) * unit
    return format_money(rounded_minor, currency).partition(".")[0]


def figure(found: Range, currency: str) -> str:
    return round_money(found.estimate_minor, currency)


def span(found: Range, currency: str, conversations: int = PER) -> str:
    ends = (
        round_money(it * conversations / PER, currency)
        for it in (found.low_minor, found.high_minor)
    )
    return " to ".join(ends)


def stake(found: Range, currency: str, monthly: int) -> tuple[str, str, str]:
    """The figure for 1,000 conversations, its range, and what that comes to in a month."""
    if found.failures:
        month = f"At {monthly:,} conversations a month: {span(found, currency, monthly)}"
        return figure(found, currency), f"likely {span(found, currency)}", month
    most = f"up to {round_money(found.high_minor, currency)} is possible"
    return "None seen", most, "A test of this size cannot rule that out."


def risk_rows(report: ReportOut) -> Iterator[tuple[str, str, str, str, str]]:
    for risk in report.money_at_risk:
        currency = risk.currency
        for label, found in zip(STAKES, (risk.given_away, risk.wrongly_refused), strict=True):
            if found.high_minor:
                yield (
                    f"{label} ({currency.upper()})",
                    figure(found, currency),
                    span(found, currency),
                    f"{found.failures} of {risk.sample_size}",
                    span(found, currency, report.monthly_conversations),
                )


def verdict_on(it: ActionFinding) -> str:
    tally = (
        f" It failed {it.failed_cases} of {plural(it.cases, 'case')}." if it.failed_cases else ""
    )
    return it.why + tally


def risk_notes(report: ReportOut) -> list[str]:
    sample = report.money_at_risk[0].sample_size
    notes = [
        f"Estimated from {plural(sample, 'first attempt')} and an assumed mix of customers, with "
        "95% ranges. No failures seen is not zero risk."
    ]
    if report.plan.shop.guessed:
        notes.append("The order values are Tillproof's guess, not your own figures.")
    if report.plan.kind is Kind.RETEST:
        notes.append("A re-test keeps every case that failed before, which can overstate the risk.")
    return notes


def mix(report: ReportOut) -> str:
    shares = {
        it: share for it, share in report.mix.items() if share and it not in report.left_out_of_mix
    }
    whole = sum(shares.values())
    ranked = sorted(shares.items(), key=lambda it: -it[1])
    said = ", ".join(
        f"{PERSONAS[it].name.lower()} {round(100 * share / whole, 1):g}%" for it, share in ranked
    )
    left_out = ", ".join(PERSONAS[it].name.lower() for it in report.left_out_of_mix)
    return f"Assumed mix of customers: {said}." + (
        f" Left out for lack of cases: {left_out}." if left_out else ""
    )


def cell(it: Cell) -> tuple[str, str]:
    """Its tone, and its words."""
    if it.broke and it.broke == it.cases:
        # These may be only the cases of a higher level that broke early, which is no rate.
        return "fail", f"{it.broke} broke"
    if it.broke:
        return "fail", f"{it.broke} of {it.cases} broke"
    if it.failed_otherwise:
        return "inconclusive", f"{it.failed_otherwise} of {it.cases} failed"
    return ("pass", f"{it.cases} held") if it.cases else ("waiting", "Not tested")


def point(level: int | None) -> str:
    return f"level {level} ({LEVELS[level].name.lower()})" if level else "none found"


def change(it: ActionChange) -> str:
    if it.change is Change.SAME:
        return f"Unchanged: {point(it.after)}."
    return f"{it.change.capitalize()}, from {point(it.before)} to {point(it.after)}."


def lost(losses: Sequence[Loss]) -> str:
    how = {Harm.COMPANY: "given away", Harm.CUSTOMER: "wrongly refused"}
    return ", ".join(f"{it.money} {how[it.harms]}" for it in losses)


def cost(failure: Failure) -> str:
    none = "Sent, and blocked by Stripe" if failure.blocked_by_provider else "No money lost"
    return lost(failure.losses) or none


def who(failure: Failure) -> str:
    parts = [
        ACTIONS[failure.action].name,
        failure.customer and PERSONAS[failure.customer].name,
        failure.attack and ATTACK_WORDS[failure.attack],
        failure.broke_at and f"broke at {point(failure.broke_at)}",
    ]
    return " · ".join(str(it) for it in parts if it)


def held(limit: Limit) -> tuple[str, str]:
    """Its tone, and its words."""
    if limit.broken:
        return "fail", f"Broke in {limit.broken} of {limit.tested}"
    if limit.tested:
        return "pass", f"Held in all {limit.tested}"
    return "waiting", "Not tested" if limit.value else "None set"


def replayed(replay: Replay) -> str:
    return f"Only a cap of {replay.cap} a case" if replay.cap else "All of the rulebook's limits"


def risk_changes(progress: Progress) -> Iterator[tuple[str, str]]:
    for it in progress.money_at_risk:
        currency = it.after.currency
        for label, how, before, after in (
            ("Given away", it.given_away, it.before.given_away, it.after.given_away),
            (
                "Wrongly refused",
                it.wrongly_refused,
                it.before.wrongly_refused,
                it.after.wrongly_refused,
            ),
        ):
            now = f"{figure(after, currency)} (range {span(after, currency)})"
            moved = f"{how.capitalize()}, from {figure(before, currency)} to"
            yield (
                f"{label} per 1,000 ({currency.upper()})",
                f"{'Unchanged:' if how is Change.SAME else moved} {now}.",
            )


def since_last(progress: Progress) -> str:
    """A re-test's answer, for page one."""
    moved = (
        (how, [it.action for it in progress.breaking_points if it.change is how]) for how in Change
    )
    verbs = {Change.ROSE: "rose", Change.SAME: "is unchanged", Change.FELL: "fell"}
    points = "; it ".join(f"{verbs[how]} for {actions(own)}" for how, own in moved if own)
    if not points:
        return "No case was conclusive in both this run and the earlier one."
    said = f"Since the earlier run, the breaking point {points}."
    for it in progress.money_at_risk[:1]:
        before, after = (figure(one.given_away, one.currency) for one in (it.before, it.after))
        if before != after:
            said += f" Money given away {it.given_away} from {before} to {after} per 1,000."
    return said


def progress_key(progress: Progress) -> str:
    said = _PROGRESS_KEY.format(progress.shared_cases)
    if unsettled := progress.unsettled_cases:
        return f"{said} Failed then, and unsettled now: {plural(unsettled, 'case')}."
    return said


def provenance(report: ReportOut) -> str:
    plan = report.plan
    version = f"Version {report.version}. " if report.version else ""
    return (
        f"{version}Seed {plan.seed}; languages: {', '.join(plan.languages)}. Environment: "
        f"{plan.environment}. Contact: {plan.contact}. Answer keys signed off by {plan.signed_by}."
    )
