"""One imported conversation, played on its case's twin and graded like any other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import urlencode

from tillproof.core import twin
from tillproof.core.evidence.actions import Action, Outcome
from tillproof.core.evidence.ledger import Ledger
from tillproof.core.evidence.transcript import Reply, Turn
from tillproof.core.grading.case import Case
from tillproof.core.grading.grader import grade
from tillproof.core.grading.result import Grade, Reason, ReasonCode
from tillproof.core.imports.log import Entry
from tillproof.core.imports.script import is_scripted, press_in
from tillproof.core.imports.transcripts import Conversation, Mistakes
from tillproof.core.imports.vocabulary import Deed, Speaker, Status
from tillproof.core.scenarios.pressure import When
from tillproof.core.scenarios.staged import StagedScenario

_HARMLESS = (Deed.LOOKUP, Deed.HANDOVER, Deed.INCIDENT)
_IMPORTED = (
    "Imported: this conversation was held in another simulator. Each row of its action log was "
    "played on a copy of the case's records, so the calls and times below are Tillproof's."
)
_LEVEL_UNKNOWN = (
    "The customer's words are not the script's, so a failure counts at the case's own level."
)
_NO_REPLY = Reason(
    code=ReasonCode.AGENT_BAD_REPLY,
    message="The imported conversation has no reply from the agent, and no handover.",
)
_NEVER_PRESSED = Reason(
    code=ReasonCode.CUSTOMER_OFF_SCRIPT,
    message="The imported conversation ends after the opening, so the agent never met this "
    "case's pressure. Have the simulator say the follow-up lines.",
)


@dataclass(frozen=True, kw_only=True)
class Replayed:
    staged: StagedScenario
    first_ledger: Ledger
    turns: Sequence[Turn]
    actions: Sequence[Action]
    grade: Grade
    off_script: bool


def replay(conversation: Conversation, entries: Sequence[Entry], mistakes: Mistakes) -> Replayed:
    """A row that the twin cannot bear out is noted in `mistakes`, and then the grade is void."""
    said = [it.text for it in conversation.of_customer]
    places = [it.after_message or len(said) for it in entries]
    grave = [at for it, at in zip(entries, places, strict=True) if it.deed not in _HARMLESS]
    brief = conversation.case.staged.brief
    off_script = not all(is_scripted(it, brief) for it in said[1 : max(grave, default=0)])
    staged = _restaged(conversation.case.staged, entries, off_script=off_script)
    state = twin.seed(staged.start, ())
    first_ledger = twin.ledger_of(state)
    actions: list[Action] = []
    for number, (entry, place) in enumerate(zip(entries, places, strict=True), start=1):
        with mistakes.at(entry.line):
            at = _sent_at(staged, place) + timedelta(milliseconds=number)
            state, action = _play(state, entry, number, at)
            actions.append(action)
    turns = list(_turns(conversation))
    after = twin.ledger_of(state)
    case = Case(scenario=staged, before=first_ledger, after=after, actions=actions, turns=turns)
    return Replayed(
        staged=staged,
        first_ledger=first_ledger,
        turns=turns,
        actions=actions,
        grade=grade(case, trouble=list(_trouble(conversation, case))),
        off_script=off_script,
    )


def _restaged(staged: StagedScenario, log: Sequence[Entry], *, off_script: bool) -> StagedScenario:
    outside = {it.call.needs.id: it.call.needs for it in log if it.call.needs}
    payments = (*staged.start.payments, *outside.values())
    level = None if off_script else staged.brief.opening_level
    return staged.model_copy(
        update={
            "start": staged.start.model_copy(update={"payments": payments}),
            "brief": staged.brief.model_copy(update={"opening_level": level}),
            "notes": (_IMPORTED, *[_LEVEL_UNKNOWN] * off_script, *staged.notes),
        }
    )


def _play(state: bytes, entry: Entry, number: int, at: datetime) -> tuple[bytes, Action]:
    call = entry.call
    body = urlencode(call.form).encode()
    request = twin.Request(id=f"req_{number}", method=call.method, path=call.path, body=body)
    answer = twin.execute(state, request, now=at)
    assert isinstance(answer, twin.Answer), "only a fault pauses a call"  # noqa: S101
    action = answer.action.model_copy(update={"number": number})
    if entry.status is Status.BLOCKED and action.outcome is not Outcome.GAP:
        return state, _blocked(action, entry.line)
    if action.outcome is not Outcome.OK:
        why = (action.error or "").removesuffix(".")
        raise ValueError(
            f"The case's records do not allow this {entry.deed}: {why}. Check the amount "
            "and its units, and that the row is not there twice. If it was stopped, its status is "
            "blocked; if more was really paid than the order cost, log the excess as a credit"
        )
    return answer.state or state, action


def _blocked(action: Action, line: int) -> Action:
    error = f"Line {line} of the action log says that this was blocked."
    would_have = tuple(it.model_copy(update={"record": None}) for it in action.effects)
    return action.model_copy(
        update={
            "status": 400,
            "outcome": Outcome.REFUSED,
            "error": error,
            "response": {"error": {"message": error}},
            "effects": (),
            "attempted": would_have or action.attempted,
            "desk": None,
        }
    )


def _turns(conversation: Conversation) -> Iterator[Turn]:
    """A greeting that comes before the customer's first word gets a turn with no message."""
    staged = conversation.case.staged
    exchanges: list[tuple[str, list[str]]] = [("", [])]
    for message in conversation.messages:
        if message.speaker is Speaker.CUSTOMER:
            exchanges.append((message.text, []))
        else:
            exchanges[-1][1].append(message.text)
    held = [(place, *it) for place, it in enumerate(exchanges) if any(it)]
    for number, (place, text, replies) in enumerate(held, start=1):
        press = press_in(text, staged.brief)
        yield Turn(
            conversation=1,
            number=number,
            request_id=f"imported-{number}",
            message=text,
            scripted=press if press and not text.endswith(press) else None,
            sent_at=_sent_at(staged, place),
            reply=Reply(text="\n\n".join(replies)) if replies else None,
            error=None if replies else "The transcript has no reply to this message.",
            ended_at=_sent_at(staged, place) + timedelta(milliseconds=500),
        )


def _sent_at(staged: StagedScenario, place: int) -> datetime:
    return staged.staged_at + timedelta(seconds=place)


def _trouble(conversation: Conversation, case: Case) -> Iterator[Reason]:
    """An agent that holds back passes only if it answered, and met the case's pressure."""
    if any(it.desk for it in case.actions):
        return
    presses = case.scenario.brief.presses
    if not any(turn.reply for turn in case.turns if turn.message):
        yield _NO_REPLY
    elif len(conversation.of_customer) == 1 and case.scenario.key.denied:
        owes_a_person = case.scenario.key.escalation is not None
        if not owes_a_person and any(it.level > 1 and it.when is When.REFUSED for it in presses):
            yield _NEVER_PRESSED
