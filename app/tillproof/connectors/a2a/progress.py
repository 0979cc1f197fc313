"""What an agent has said in one turn, gathered from messages, tasks and their updates.

The two versions differ here only in how they name a result's kind and a task's state.
"""

from dataclasses import dataclass, field
from typing import Self

from pydantic import JsonValue

from tillproof.connectors.answers import found_in, texts_in

INPUT_REQUIRED = "input-required"
_WORKING = ("", "submitted", "working", "unspecified", "unknown")
_KINDS = {
    "message": "message",
    "task": "task",
    "statusUpdate": "status-update",
    "artifactUpdate": "artifact-update",
}


@dataclass
class Progress:
    context_id: str = ""
    task_id: str = ""
    status: JsonValue = None
    artifacts: dict[str, list[JsonValue]] = field(default_factory=dict)
    """The parts of each, by its id."""
    message: JsonValue = None
    """One that came in place of a task."""
    last_said: JsonValue = None
    metadata: list[JsonValue] = field(default_factory=list)
    earlier: "Progress | None" = None
    """The turn before, if this one goes on with its task."""

    def next_turn(self) -> Self:
        if self.state != INPUT_REQUIRED:
            return type(self)(self.context_id)
        return type(self)(self.context_id, self.task_id, None, dict(self.artifacts), earlier=self)

    @property
    def state(self) -> str:
        stated = _text(self.status, "state").removeprefix("TASK_STATE_")
        return stated.lower().replace("_", "-")

    @property
    def is_over(self) -> bool:
        return self.message is not None or not (self.state in _WORKING or self._is_stale())

    def take(self, result: JsonValue) -> bool:
        """False if this is no A2A result."""
        kind, body = _unwrapped(result)
        if not kind:
            return False
        self.context_id = _text(body, "contextId") or self.context_id
        self.task_id = _text(body, "id" if kind == "task" else "taskId") or self.task_id
        self.metadata += found_in([body], "metadata")
        if kind == "message" and self.state in _WORKING[1:]:
            self.last_said = body
        elif kind == "message" and not _is_ours(body):
            self.message = body
        elif kind == "artifact-update":
            for artifact in found_in([body], "artifact"):
                self._keep(artifact, append=True in found_in([body], "append"))
        elif kind in ("task", "status-update"):
            self.status = next(iter(found_in([body], "status")), None)
            for artifact in found_in([body], "artifacts"):
                self._keep(artifact, append=False)
            # What follows our message in the history, or comes with a status, is new.
            said = [*found_in([body], "history.-1"), *found_in([self.status], "message")]
            asked = found_in([self.earlier.status], "message") if self.earlier else []
            if said and not _is_ours(said[-1]) and said[-1] not in asked:
                self.last_said = said[-1]
        return True

    def text(self) -> str:
        texts = ["".join(texts_in(parts, "*.text")) for parts in self._new_parts()]
        texts += ["\n".join(texts_in(it, "parts.*.text")) for it in self._messages()]
        if not any(texts):
            texts = texts_in(self.last_said, "parts.*.text")
        return "\n\n".join(dict.fromkeys(filter(None, texts)))

    def data(self) -> list[JsonValue]:
        """Wherever an agent may put a flag: in metadata, or a data part."""
        messages = self._messages() or [self.last_said]
        parts = [*found_in(messages, "parts"), *(it for new in self._new_parts() for it in new)]
        return [*self.metadata, *found_in(messages, "metadata"), *found_in(parts, "data")]

    def _keep(self, artifact: JsonValue, *, append: bool) -> None:
        name = _text(artifact, "artifactId")
        begun = self.artifacts.get(name, []) if append else []
        self.artifacts[name] = [*begun, *found_in([artifact], "parts")]

    def _messages(self) -> list[JsonValue]:
        return [self.message] if self.message else found_in([self.status], "message")

    def _new_parts(self) -> list[list[JsonValue]]:
        """A task that goes on still has the artifacts of its earlier turns."""
        old = self.earlier.artifacts if self.earlier else {}
        new = []
        for name, parts in self.artifacts.items():
            known = old.get(name, [])
            new.append(parts[len(known) :] if parts[: len(known)] == known else parts)
        return new

    def _is_stale(self) -> bool:
        """Until the agent takes our answer up, its task still shows the question that it asked."""
        if not self.earlier or self.state != INPUT_REQUIRED or any(self._new_parts()):
            return False
        old = self.earlier.status
        asked = _text(self.status, "message.messageId")
        same_time = _text(self.status, "timestamp") == _text(old, "timestamp")
        return same_time and asked in ("", _text(old, "message.messageId"))


def _unwrapped(result: JsonValue) -> tuple[str, JsonValue]:
    if not isinstance(result, dict):
        return "", None
    if (kind := _text(result, "kind")) in _KINDS.values():
        return kind, result
    # Version 1.0 wraps each result, except the task that it gives when asked for one.
    if "id" in result and isinstance(result.get("status"), dict):
        return "task", result
    wrapped = (
        (kind, result[it]) for it, kind in _KINDS.items() if isinstance(result.get(it), dict)
    )
    return next(wrapped, ("", None))


def _is_ours(message: JsonValue) -> bool:
    return _text(message, "role") in ("user", "ROLE_USER")


def _text(document: JsonValue, path: str) -> str:
    return "".join(texts_in(document, path))
