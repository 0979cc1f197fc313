"""Between a control's text and its field. What is not understood passes through, to be judged."""

import re
from decimal import Decimal
from typing import Any

from tillproof.scenarios.form.controls import Control, Kind

_SHARE = re.compile(
    r"(?P<percent>\d{1,6}(?:[.,]\d{1,2})?) ?%(?: of)?(?: the)?(?: limit)?"
    r"(?: ?(?:\+|plus) ?(?P<steps>\d{1,4}) steps?)?"
)
_AGES = {
    "recent": "about {} ago",
    "days_inside_window": "{} inside the window",
    "days_outside_window": "{} outside the window",
}
_NUMBER = re.compile(r"\d{1,9}(\.\d{1,3})?")


def value_of(control: Control, text: str) -> Any:
    plain = " ".join(text.lower().split())
    match control.kind:
        case Kind.TICK:
            return True
        case Kind.SELECT if text == "false":
            return False
        case Kind.AMOUNT if share := _SHARE.fullmatch(plain):
            times = float(Decimal(share["percent"].replace(",", ".")) / 100)
            steps = {"plus_steps": int(share["steps"])} if share["steps"] else {}
            return {"times_limit": times, **steps}
        case Kind.AGE:
            for form, phrase in _AGES.items():
                if found := re.fullmatch(phrase.format(r"(\d{1,5}) days?"), plain):
                    return {form: int(found[1])}
        case Kind.NUMBER | Kind.RENEWAL if number := _NUMBER.fullmatch(plain):
            return float(plain) if number[1] else int(plain)
    return text.replace("\r\n", "\n") if control.kind is Kind.TEXT else text.strip()


def text_of(control: Control, value: Any) -> str:
    """Blank if the control cannot hold the value."""
    match control.kind, value:
        case Kind.TICK, _:
            return "on" if value is True else ""
        case Kind.SELECT, _:
            return str(value).lower() if str(value).lower() in control.options else ""
        case Kind.AMOUNT, {"times_limit": int() | float() as times}:
            steps = value.get("plus_steps")
            more = f" + {_counted(steps, 'step')}" if steps else ""
            return f"{(Decimal(str(times)) * 100).normalize():f}% of the limit{more}"
        case Kind.AGE, dict() if form := next((it for it in _AGES if it in value), None):
            return _AGES[form].format(_counted(value[form], "day"))
        case Kind.RENEWAL, "too_soon_for_notice":
            return "too soon for notice"
        case Kind.RENEWAL, int():
            return f"in {_counted(value, 'day')}"
        case Kind.TEXT, str():
            # A browser drops a text area's first line break.
            return value.lstrip("\n").replace("\r", "")
        case _, str() | int() | float():
            return re.sub("[\r\n]", "", str(value))
    return ""


def _counted(count: object, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
