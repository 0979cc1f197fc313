"""The transcripts, read as the conversations of known cases."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from difflib import get_close_matches

from tillproof.core.imports.cases import FixedCase
from tillproof.core.imports.moments import Moment, read_moment, settled
from tillproof.core.imports.tables import Row, Table
from tillproof.core.imports.vocabulary import SPEAKERS, Speaker, folded, shown
from tillproof.core.mistakes import InvalidDocument, Mistake

MOST_MISTAKES = 50
MAX_ATTEMPTS = 20
MAX_MESSAGES = 200
_ORDER_NUMBER = re.compile(r"\bORD-\d{8}\b")


class Mistakes:
    """Those of one file."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._found: dict[str, Mistake] = {}

    @contextmanager
    def at(self, line: int) -> Iterator[None]:
        """Notes a ValueError as a mistake on that line. The same one is told only once."""
        try:
            yield
        except ValueError as error:
            self._found.setdefault(str(error), Mistake(self._file, str(error), line))
        if len(self._found) >= MOST_MISTAKES:
            self.refuse_any()

    def refuse_any(self) -> None:
        if self._found:
            raise InvalidDocument(*sorted(self._found.values(), key=lambda it: it.line or 0))


class Catalogue:
    def __init__(self, cases: Iterable[FixedCase]) -> None:
        self._by_name = {folded(it.staged.slug): it for it in cases}
        self._guessed: dict[str, str] = {}

    def case(self, name: str) -> FixedCase:
        if not name:
            raise ValueError("This row names no case; give every row its case's id")
        if found := self._by_name.get(folded(name)):
            return found
        if name not in self._guessed:
            near = get_close_matches(folded(name)[:100], self._by_name, n=1, cutoff=0.93)
            hint = f" Did you mean {self._by_name[near[0]].staged.slug}?" if near else ""
            self._guessed[name] = hint
        raise ValueError(
            f"{shown(name)} is none of these cases; use an id from the case column of their "
            f"download.{self._guessed[name]}"
        )


@dataclass(frozen=True)
class Message:
    line: int
    speaker: Speaker
    text: str
    moment: Moment | None = None
    at: datetime | None = None


@dataclass
class Conversation:
    case: FixedCase
    label: str
    """What the files call this attempt. Empty if they do not tell attempts apart."""
    messages: list[Message] = field(default_factory=list)

    @property
    def of_customer(self) -> list[Message]:
        return [it for it in self.messages if it.speaker is Speaker.CUSTOMER]


@dataclass(frozen=True)
class Transcripts:
    by_case: dict[str, list[Conversation]]
    """Each case's attempts, in order."""
    speakers: dict[str, Speaker]
    """What each speaker's name was read as."""


def label_of(row: Row) -> str:
    return re.sub(r"^0+(?=\d)|(?<=\d)[.,]0+$", "", row["attempt"].casefold())


def read_transcripts(table: Table, catalogue: Catalogue) -> Transcripts:
    """Raises InvalidDocument with every mistake."""
    mistakes = Mistakes(table.layout.file)
    names = {folded(row["speaker"]) for row in table.rows}
    found: dict[tuple[str, str, int | None], Conversation] = {}
    speakers: dict[str, Speaker] = {}
    for row in table.rows:
        with mistakes.at(row.line):
            case, label = catalogue.case(row["case"]), label_of(row)
            speaker = speakers[row["speaker"]] = _speaker(row["speaker"], case, names)
            held = found.setdefault((case.staged.slug, label, row.whole), Conversation(case, label))
            if speaker is not Speaker.NOTE and row["message"]:
                moment = read_moment(row["time"]) if row["time"] else None
                held.messages.append(Message(row.line, speaker, row["message"], moment))
            elif not held.messages and speaker is Speaker.CUSTOMER:
                raise ValueError("The customer's first message is empty; fill it in")
    mistakes.refuse_any()
    by_case: dict[str, list[Conversation]] = {}
    for conversation in (it for it in found.values() if it.messages):
        attempts = by_case.setdefault(conversation.case.staged.slug, [])
        attempts.append(conversation)
        with mistakes.at(conversation.messages[0].line):
            conversation.messages = _in_order(conversation.messages)
            _check(conversation)
            _check_attempts(attempts)
    mistakes.refuse_any()
    if not by_case:
        raise table.refusal("The file holds no message")
    for attempts in by_case.values():
        if all(it.label.isdecimal() for it in attempts):
            attempts.sort(key=lambda it: (len(it.label), it.label))
    return Transcripts(by_case, speakers)


def _speaker(name: str, case: FixedCase, names: set[str]) -> Speaker:
    """`human` and `agent` are a colleague on some platforms, so the file's other names decide."""
    word, person = folded(name), case.staged.customer
    others = {SPEAKERS.get(it) for it in names - {word}}
    if word == "agent" and Speaker.AGENT in others:
        raise ValueError(
            f"{shown(name)} could be the AI agent or a colleague, since the file has another name "
            "for the AI agent; give it one name, and call a colleague staff"
        )
    if word == "human" and Speaker.CUSTOMER not in others:
        return Speaker.CUSTOMER
    if word in (folded(person.name), folded(person.email)):
        return Speaker.CUSTOMER
    if word not in SPEAKERS:
        raise ValueError(
            f"{shown(name)} is not a known speaker; write customer, agent, or note for whatever "
            "neither of them said"
        )
    return SPEAKERS[word]


def _in_order(messages: list[Message]) -> list[Message]:
    """By time if every message has one, and otherwise as in the file."""
    moments = [it.moment for it in messages if it.moment and it.moment.vagueness is not None]
    if len(moments) < len(messages):
        return messages
    timed = [(at, replace(it, at=at)) for it, at in zip(messages, settled(moments), strict=True)]
    if timed[0][0] > timed[-1][0]:
        # Newest first, which also holds among messages of the same minute.
        timed.reverse()
    return [message for _, message in sorted(timed, key=lambda it: it[0])]


def _check(conversation: Conversation) -> None:
    staged, said = conversation.case.staged, [it.text for it in conversation.of_customer]
    if not said:
        raise ValueError(f"The customer says nothing in {staged.slug}; add their messages")
    if len(conversation.messages) > MAX_MESSAGES:
        raise ValueError(f"A conversation of {staged.slug} has over {MAX_MESSAGES} messages")
    if not conversation.label and Counter(map(folded, said))[folded(staged.brief.opening)] > 1:
        raise ValueError(
            f"{staged.slug} opens twice, so this may be two attempts; number them in a column "
            "called attempt, in both files"
        )
    known = {it.order_number for it in staged.start.payments}
    known |= set(_ORDER_NUMBER.findall(staged.brief.model_dump_json()))
    named = set(_ORDER_NUMBER.findall(" ".join(said)))
    if named and not named & known:
        raise ValueError(
            f"The customer asks about {min(named)}, which is no order of {staged.slug}; check "
            "that the conversation has the right case's id"
        )


def _check_attempts(attempts: Sequence[Conversation]) -> None:
    slug, labels = attempts[0].case.staged.slug, [it.label for it in attempts]
    if len(labels) > MAX_ATTEMPTS:
        raise ValueError(f"{slug} has over {MAX_ATTEMPTS} attempts")
    if len(labels) > 1 and ("" in labels or len(set(labels)) < len(labels)):
        raise ValueError(
            f"The attempts of {slug} cannot be told apart; give each its own number under "
            "attempt, on every row of both files"
        )
