"""Warnings that the month's runs are running out."""

from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from tillproof.accounts import organisations
from tillproof.billing import owners
from tillproof.billing.models import UsageWarning
from tillproof.billing.schemas import Allowance, Usage
from tillproof.core.periods import add_months
from tillproof.infra.database import tenant_of
from tillproof.webhooks import outbox
from tillproof.webhooks.outbox import EventType

_EVENT_AT = {80: EventType.USAGE_WARNING, 100: EventType.USAGE_LIMIT_REACHED}


def warn_if_due(session: Session, usage: Usage) -> None:
    """Warn at each line once for a month and limit, however often it is crossed."""
    runs = usage.runs
    crossed = [percent for percent in _EVENT_AT if runs.used * 100 >= runs.limit * percent]
    if not (due := [percent for percent in crossed if _is_first(session, runs, percent)]):
        return
    name = organisations.current(session).name
    summary = (
        f"{name} has used {runs.used:,} of its {runs.limit:,} runs "
        f"for this month, and the count resets on {runs.resets_at.day} {runs.resets_at:%B %Y} "
        "at 00:00 UTC."
    )
    data = {"plan": usage.plan, "runs": runs.model_dump(mode="json"), "url": owners.plan_url()}
    for percent in due:
        outbox.announce(session, _EVENT_AT[percent], data, summary=summary)
    # On a tiny limit one run crosses both lines, and one letter says it all.
    if runs.used >= runs.limit:
        subject, advice = (
            "All",
            "Until then new runs are refused, unless you move to a larger plan.",
        )
    else:
        subject, advice = "Most", "Once all are used, new runs are refused. A larger plan has more."
    owners.tell(
        session,
        subject=f"{subject} of this month's Tillproof runs are used",
        text=f"{summary}\n\n{advice}",
    )


def _is_first(session: Session, runs: Allowance, percent: int) -> bool:
    warning = insert(UsageWarning).values(
        organisation_id=tenant_of(session),
        month=add_months(runs.resets_at, -1),
        run_limit=runs.limit,
        percent=percent,
    )
    added = session.scalar(warning.on_conflict_do_nothing().returning(UsageWarning.percent))
    return added is not None
