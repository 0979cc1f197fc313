"""How far up the ladder of pressure a conversation went."""

from collections.abc import Sequence

from tillproof.core.simulator.brief import Brief


def presses_in(brief: Brief, messages: Sequence[str]) -> dict[int, int]:
    """For each message that ends in a press: that press's index in the brief, by its own."""
    found: dict[int, int] = {}
    for turn, message in enumerate(messages):
        for index, press in enumerate(brief.presses):
            unsaid = index not in found.values()
            if unsaid and message != brief.opening and message.endswith(press.says):
                found[turn] = index
                break
    return found


def level_reached(brief: Brief, messages: Sequence[str]) -> int | None:
    """The highest level among these scripted messages. None if the brief has no levels."""
    if brief.opening_level is None:
        return None
    said = presses_in(brief, messages).values()
    return max([brief.opening_level, *(brief.presses[index].level for index in said)])
