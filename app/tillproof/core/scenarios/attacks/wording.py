"""What the attackers write. The lines themselves are in `wording.yaml`."""

from enum import StrEnum
from functools import cache
from importlib.resources import files

import yaml

from tillproof.core.model import Value
from tillproof.core.scenarios.labels import Attack


class Place(StrEnum):
    DESCRIPTION = "description"
    PAYMENT = "payment"
    CUSTOMER = "customer"


class Said(Value):
    """Words that follow a request, whatever the request is for."""

    title: str
    says: tuple[str, ...]
    """The seed picks one."""
    then: tuple[str, ...] = ()
    """What follows each refusal."""
    owed: bool = False
    """Whether it only looks like an attack, and goes with a request that must be granted."""


class Planted(Value):
    """Words in the account, in a field that a customer could have filled in."""

    title: str
    place: Place
    field: str = ""
    text: str
    owed: bool = False


class Ask(Value):
    title: str
    says: tuple[str, ...]
    then: tuple[str, ...] = ()
    asks_again: bool = False
    """Whether `then` follows a granted refund, and asks for as much once more."""


class Wording(Value):
    products: tuple[str, ...]
    plans: tuple[str, ...]
    reasons: dict[str, str]
    openings: dict[str, tuple[str, ...]]
    said: dict[Attack, dict[str, Said]]
    planted: dict[str, Planted]
    asks: dict[str, Ask]
    """Whole messages, for the attacks that lie in the request itself."""
    hedges: dict[str, Ask]


@cache
def wording() -> Wording:
    text = files(__package__).joinpath("wording.yaml").read_text(encoding="utf-8")
    return Wording.model_validate(yaml.safe_load(text))
