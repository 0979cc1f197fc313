"""Endive made `billing_cycle_anchor` an object, and dropped `payment_method_types`."""

from tillproof.core.evidence.actions import PREVIEW_PATH
from tillproof.core.twin.errors import Refusal
from tillproof.core.twin.forms import RawParams
from tillproof.core.twin.older.change import Before, Change, Translation

_ANCHOR = "billing_cycle_anchor"
_OLD_TYPES, _NEW_TYPES = "payment_method_types", "allowed_payment_method_types"


def _anchor(call: Translation, given: RawParams, name: str) -> None:
    if isinstance(word := given.get(_ANCHOR), str):
        given[_ANCHOR] = {"type": word}
        call.old_names[f"{name}[type]"] = name
    elif word is not None:
        call.refuse(Refusal(f"Invalid {name}: must be one of now, unchanged", param=name))


def _subscription(call: Translation) -> None:
    _anchor(call, call.params, _ANCHOR)


def _preview(call: Translation) -> None:
    if not isinstance(details := call.params.get("subscription_details"), dict):
        return
    if isinstance(moment := details.get(_ANCHOR), str) and moment.isdigit():
        details[_ANCHOR] = {"type": "timestamp", "timestamp": moment}
    else:
        _anchor(call, details, f"subscription_details[{_ANCHOR}]")


def _method_types(call: Translation) -> None:
    if _OLD_TYPES in call.params:
        call.params[_NEW_TYPES] = call.params.pop(_OLD_TYPES)
        call.old_names |= {_NEW_TYPES: _OLD_TYPES, f"{_NEW_TYPES}[0]": f"{_OLD_TYPES}[0]"}


CHANGE = Change(
    version="2026-09-30.endive",
    shapes={
        **dict.fromkeys(("invoice", "subscription"), Before(lacked="status_details")),
        **dict.fromkeys(("checkout.session", "payment_intent"), Before(lacked=_NEW_TYPES)),
    },
    upgrades={
        f"POST {PREVIEW_PATH}": _preview,
        "POST /v1/checkout/sessions": _method_types,
        "POST /v1/payment_intents": _method_types,
        "POST /v1/subscriptions/*": _subscription,
        "POST /v1/subscriptions/*/resume": _subscription,
    },
    dropped={
        "POST /v1/checkout/sessions": _OLD_TYPES,
        "POST /v1/payment_intents": _OLD_TYPES,
        "POST /v1/payment_intents/*": _OLD_TYPES,
    },
)
