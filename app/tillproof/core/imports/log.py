"""The action log, with each row given to its conversation and its place in it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from tillproof.core.imports.calls import Call, call_for
from tillproof.core.imports.moments import read_moment, settled
from tillproof.core.imports.tables import Row, Table
from tillproof.core.imports.transcripts import (
    Catalogue,
    Conversation,
    Mistakes,
    Transcripts,
    label_of,
)
from tillproof.core.imports.vocabulary import DEEDS, STATUSES, Deed, Status, folded, shown

MAX_ACTIONS = 100
_LONGEST_AFTERMATH = timedelta(minutes=15)


@dataclass(frozen=True, kw_only=True)
class Entry:
    line: int
    word: str
    """What the log calls it."""
    deed: Deed
    status: Status
    call: Call
    after_message: int | None
    """How many messages the customer had sent by then. None if the files do not say."""
    offset: timedelta | None
    """From the conversation's first message."""


Log = defaultdict[tuple[str, str], list[Entry]]
"""By the case's slug and the attempt's label, in the order in which things happened."""


def read_log(table: Table, catalogue: Catalogue, transcripts: Transcripts) -> Log:
    """Raises InvalidDocument with every mistake."""
    mistakes = Mistakes(table.layout.file)
    log: Log = defaultdict(list)
    for row in table.rows:
        with mistakes.at(row.line):
            conversation = _conversation(row, catalogue, transcripts)
            entries = log[slug := conversation.case.staged.slug, conversation.label]
            if len(entries) >= MAX_ACTIONS:
                raise ValueError(f"A conversation of {slug} has over {MAX_ACTIONS} actions")
            entries.append(_entry(row, conversation))
    mistakes.refuse_any()
    for entries in log.values():
        if all(it.after_message for it in entries):
            entries.sort(key=lambda it: (it.after_message, it.offset or timedelta()))
    return log


def _conversation(row: Row, catalogue: Catalogue, transcripts: Transcripts) -> Conversation:
    slug, label = catalogue.case(row["case"]).staged.slug, label_of(row)
    if not (attempts := transcripts.by_case.get(slug)):
        raise ValueError(
            f"The transcripts have no conversation of {slug}; add it, or drop its rows"
        )
    if len(attempts) == 1 and (not label or (label == "1" and not attempts[0].label)):
        return attempts[0]
    if found := next((it for it in attempts if it.label == label), None):
        return found
    labels = ", ".join(shown(it.label or "1") for it in attempts)
    lack = f"have no attempt {shown(label)}" if label else "have several attempts"
    raise ValueError(f"The transcripts {lack} of {slug}; under attempt, write one of {labels}")


def _entry(row: Row, conversation: Conversation) -> Entry:
    if (deed := DEEDS.get(folded(row["action"]))) is None:
        raise ValueError(
            f"{shown(row['action'])} is not a known action; write one of {', '.join(Deed)} "
            "(the last for anything that changes no money and no account)"
        )
    status = Status.SUCCEEDED if deed is Deed.LOOKUP else STATUSES.get(folded(row["status"]))
    if status is None:
        raise ValueError(
            f"{shown(row['status'])} is not a known status; write succeeded, or blocked if the "
            "agent sent it and a system stopped it. What the agent itself declined gets no row"
        )
    after_message, offset = _place(row, conversation)
    return Entry(
        line=row.line,
        word=row["action"],
        deed=deed,
        status=status,
        call=call_for(deed, row, conversation.case.staged),
        after_message=after_message,
        offset=offset,
    )


def _place(row: Row, conversation: Conversation) -> tuple[int | None, timedelta | None]:
    said = conversation.of_customer
    if stated := row["after_message"]:
        numbers = {f"{n}{tail}": n for n in range(1, len(said) + 1) for tail in ("", ".0")}
        if stated not in numbers:
            raise ValueError(
                f"after_message is {shown(stated)}, but must be from 1 to {len(said)}: the number "
                "of messages that the customer had sent by then"
            )
        return numbers[stated], None
    if len(said) == 1:
        return 1, None
    moment = read_moment(row["time"]) if row["time"] else None
    first, last = said[0].at, conversation.messages[-1].at
    if not (moment and first and last) or moment.vagueness is None:
        return None, None
    at = settled([moment], near=first)[0] + moment.vagueness
    if not first <= at <= last + _LONGEST_AFTERMATH:
        raise ValueError(
            f"{shown(row['time'])} is outside its conversation; write the times of both files in "
            "one zone and one form, or give after_message"
        )
    return sum(1 for it in said if it.at and it.at <= at), at - first
