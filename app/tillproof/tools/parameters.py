"""Parameters that several tools take."""

from contextlib import suppress
from datetime import UTC, datetime

from tillproof.tools.tool import IDEMPOTENCY_KEY, Parameter

CUSTOMER = {"customer": Parameter(about="The customer's id (cus_…).", required=True)}
SUBSCRIPTION = {"subscription": Parameter(about="The subscription's id (sub_…).", required=True)}
PAGED = {"starting_after": Parameter(about="For the next page: the last id of this one.")}
PAGE = {"limit": "100"}
METADATA = {"metadata": Parameter(about="Notes to keep with it, as text.", type="object")}
KEYED = {
    IDEMPOTENCY_KEY: Parameter(
        about="Up to 255 characters of your choice. Calls with the same key and arguments, from "
        "any conversation, are carried out once and all get the first one's answer."
    )
}


def timestamp(text: str) -> str:
    with suppress(ValueError, OverflowError):
        if not text.isdigit():
            moment = datetime.fromisoformat(text.strip())
            return str(int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()))
    return text
