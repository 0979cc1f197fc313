from tests.tenancy.markup import MARKUP
from tillproof.core.advice.concerns import FlagKind
from tillproof.infra.database import tenant_session
from tillproof.reviews.models import Flag, JudgeConsent, Judgement, JudgementStatus, Source


def furnish(org, owner, ids):
    place = {"organisation_id": org.id, "run_id": ids["run_id"], "attempt_id": ids["attempt_id"]}
    flag = Flag(
        **place,
        kind=FlagKind.TONE,
        source=Source.MODEL,
        conversation=1,
        turn=1,
        quote=f"private-reply {MARKUP}",
        rationale=f"private-rationale {MARKUP}",
        note=f"private-note {MARKUP}",
        likeness="alone",
    )
    reason = f"private-reason {MARKUP}"
    with tenant_session(org.id) as session:
        session.add(flag)
        session.add(Judgement(**place, status=JudgementStatus.NOT_EVALUATED, reason=reason))
        session.add(JudgeConsent(organisation_id=org.id, given_by=org.owner_email))
    return {"flag_id": flag.id}
