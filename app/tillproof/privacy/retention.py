"""How long an organisation's runs are kept."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from tillproof.accounts import audit, organisations
from tillproof.billing import plans
from tillproof.billing.models import Limit
from tillproof.core.phrasing import plural
from tillproof.infra import mail
from tillproof.infra.database import tenant_of
from tillproof.infra.errors import ServiceError
from tillproof.infra.settings import settings
from tillproof.privacy.models import RetentionPeriod
from tillproof.privacy.schemas import NewRetention, Retention, Shortening
from tillproof.runs.models import Run

DEFAULT_DAYS = 90
NOTICE = timedelta(days=30)
_LETTER = """\
From {day} (UTC), Tillproof will delete the runs of "{name}" {days} after they finish, with their
transcripts and results. On that day this removes {runs}.

Your plan allows up to {most}. Before then you can choose a period within that, move to a larger
plan, or download an export:

{url}/settings/organisation#retention
"""


class WouldDeleteRuns(ServiceError):
    code, status = "would_delete_runs", 409

    def __init__(self, runs: int, days: int) -> None:
        super().__init__(
            f"Keeping runs for {plural(days, 'day')} deletes {plural(runs, 'run')} for good. "
            "Nothing was changed. Send `confirm: true` to go ahead."
        )
        self.runs, self.days = runs, days


def current(session: Session) -> Retention:
    period, shortening = _period(session), None
    if period.shortens_to_days and period.shortens_at:
        shortening = Shortening(days=period.shortens_to_days, at=period.shortens_at)
    return Retention(days=period.days, most_days=_most_days(session), shortening=shortening)


def cutoff(session: Session) -> datetime:
    """What ended before this is no longer kept."""
    return datetime.now(UTC) - timedelta(days=_period(session).days)


def finished_before(session: Session, moment: datetime) -> ColumnElement[bool]:
    # The launch's time is there for its index.
    own = Run.organisation_id == tenant_of(session)
    return own & (Run.created_at < moment) & (Run.finished_at < moment)


def runs_older_than(session: Session, days: int, *, at: datetime | None = None) -> int:
    old = finished_before(session, (at or datetime.now(UTC)) - timedelta(days=days))
    return session.scalars(select(func.count()).where(old)).one()


def still_kept(session: Session, run_ids: Iterable[UUID]) -> set[UUID]:
    return set(session.scalars(select(Run.id).where(Run.id.in_(run_ids))))


def deletion_due(session: Session, finished_at: datetime) -> datetime:
    period = _period(session)
    due = finished_at + timedelta(days=period.days)
    if period.shortens_to_days and period.shortens_at:
        sooner = finished_at + timedelta(days=period.shortens_to_days)
        return min(due, max(sooner, period.shortens_at))
    return due


def choose(session: Session, new: NewRetention) -> Retention:
    """It applies at once. Raises WouldDeleteRuns if that needs a confirmation."""
    organisation = plans.lock_limits(session)
    organisations.require_active(organisation)
    period, most = _period(session), _most_days(session)
    if new.days > most:
        raise plans.PlanLimitReached(
            f"This plan keeps runs for up to {plural(most, 'day')}. "
            "Choose that or less, or move to a larger plan."
        )
    doomed = runs_older_than(session, new.days) if new.days < period.days else 0
    if doomed and not new.confirm:
        raise WouldDeleteRuns(doomed, new.days)
    if (period.days, period.chosen_days) != (new.days, new.days):
        kept_for = plural(new.days, "day")
        audit.record(session, "retention.chosen", kept_for, before=period.days, runs_deleted=doomed)
    period.chosen_days = new.days
    _apply(session, period, new.days)
    return current(session)


def follow_plan(session: Session) -> None:
    """Bring the period into line with the plan: a longer one at once, a shorter after notice."""
    period = _period(session)
    if period.days == min(period.chosen_days, _most_days(session)) and not period.shortens_at:
        return
    name = plans.lock_limits(session).name
    period = _period(session)
    days, now = min(period.chosen_days, _most_days(session)), datetime.now(UTC)
    if days >= period.days:
        _adjust(session, period, days)
    elif not (period.shortens_at and period.shortens_to_days) or days < period.shortens_to_days:
        period.shortens_to_days, period.shortens_at = days, now + NOTICE
        session.add(period)
        _give_notice(session, name, Shortening(days=days, at=now + NOTICE))
    elif period.shortens_at <= now:
        _adjust(session, period, days)
    else:
        period.shortens_to_days = days


def _period(session: Session) -> RetentionPeriod:
    """Until it is added to the session, the default is stored nowhere."""
    own = tenant_of(session)
    stored = session.get(RetentionPeriod, own, populate_existing=True)
    return stored or RetentionPeriod(
        organisation_id=own, days=DEFAULT_DAYS, chosen_days=DEFAULT_DAYS
    )


def _most_days(session: Session) -> int:
    return plans.terms(session).limits[Limit.RETENTION_DAYS]


def _adjust(session: Session, period: RetentionPeriod, days: int) -> None:
    if days != period.days:
        audit.record(session, "retention.adjusted", plural(days, "day"), before=period.days)
    _apply(session, period, days)


def _apply(session: Session, period: RetentionPeriod, days: int) -> None:
    period.days, period.shortens_to_days, period.shortens_at = days, None, None
    session.add(period)
    session.flush()


def _give_notice(session: Session, name: str, coming: Shortening) -> None:
    days, day = plural(coming.days, "day"), f"{coming.at.day} {coming.at:%B %Y}"
    audit.record(session, "retention.announced", f"{days} from {day}")
    text = _LETTER.format(
        day=day,
        name=name,
        days=days,
        runs=plural(runs_older_than(session, coming.days, at=coming.at), "run"),
        most=plural(_most_days(session), "day"),
        url=settings().public_url,
    )
    for email in organisations.owner_emails(session):
        mail.send(session, to=email, subject=f"{name}: older runs go on {day}", text=text)
