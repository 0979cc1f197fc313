"""How a client command ends."""

from enum import IntEnum


class Exit(IntEnum):
    PASS = 0
    FAIL = 1
    USAGE = 2
    INCONCLUSIVE = 3
    REFUSED = 4


class CommandError(Exception):
    """An expected way to end without a verdict. The message is for the user."""

    exit: Exit


class UsageError(CommandError):
    exit = Exit.USAGE


class CutShort(CommandError):
    """Cancelled, out of time, or without an agent to test."""

    exit = Exit.INCONCLUSIVE


class Refused(CommandError):
    """Tillproof said no, or could not be reached."""

    exit = Exit.REFUSED
