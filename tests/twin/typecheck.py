"""Where the twin's objects and parameters differ from an SDK's generated types."""

import re
from dataclasses import dataclass

from tests.twin.sdk import Sdk, fields, literals, nested, type_names
from tillproof.core.twin.errors import Gap, Refusal
from tillproof.core.twin.params import Clearable, Group, Many

_PLAIN = {bool: {"bool"}, int: {"int", "float"}, float: {"float"}, list: {"List"}}
_SAMPLES = {"bool": ("true",), "int": ("1",), "float": ("1.5",), "str": ("x", "eur", "a@b.c")}
_TYPED_BUT_REFUSED = {"POST /v1/refunds": {"currency"}}


@dataclass
class ShapeCheck:
    sdk: Sdk
    untyped: frozenset = frozenset()
    """Fields, as in `subscription.plan`, that may be sent although the SDK has no type for them."""
    later_nulls: bool = False
    """Whether a part of an object may have fields that were added since, if they are null."""

    def faults(self, body):
        """Unknown fields, missing or null required ones, wrong types and unknown enum values."""
        if body["object"] in ("list", "search_result"):
            return {fault for item in body["data"] for fault in self.faults(item)}
        return set(self._of_object(body, self.sdk.object_type(body["object"]), body["object"]))

    def _of_object(self, body, definition, where):
        typed = fields(definition)
        for name in body.keys() - typed.keys():
            harmless = self.later_nulls and body[name] is None and "object" not in body
            if not harmless and f"{where}.{name}" not in self.untyped:
                yield f"{where}.{name} is unknown"
        if body.get("deleted"):
            return
        for name, annotation in typed.items():
            if body.get(name) is not None:
                yield from self._of_value(body[name], annotation, definition, f"{where}.{name}")
            elif not annotation.startswith("Optional[") and f"{where}.{name}" not in self.untyped:
                yield f"{where}.{name} is required"

    def _of_value(self, value, annotation, parent, where):
        names, inner = type_names(annotation), nested(parent)
        if isinstance(value, str):
            allowed = literals(annotation)
            fits = value in allowed if allowed else names & {"str", "Decimal", "ExpandableField"}
            fits = fits and "List" not in names
        elif not isinstance(value, dict):
            fits = names & _PLAIN[type(value)]
        elif names & {"Dict", "UntypedStripeObject"}:
            fits = "Any" in names or all(isinstance(it, str) for it in value.values())
        elif "object" in value and not names & inner.keys():
            listed = value["object"] == "list"
            fits = ("ListObject" if listed else self.sdk.object_type(value["object"]).name) in {
                name.removesuffix("Resource") for name in names
            }
            yield from self.faults(value)
        elif fits := names & inner.keys():
            yield from self._of_object(value, inner[min(fits)], where)
        if not fits:
            yield f"{where} is not {annotation[:80]}"
        elif isinstance(value, list):
            for item in value:
                yield from self._of_value(item, annotation.replace("List[", "[", 1), parent, where)


def param_faults(sdk, route):
    """Each of the SDK's parameters and values is served or a gap, and no other is served."""
    name, types = sdk.param_types(route.pattern)
    typed = dict(fields(types[name]))
    for refused in {"expand"} | _TYPED_BUT_REFUSED.get(route.pattern, set()):
        typed.pop(refused, None)
    return set(_of_group(route.params, typed, types, ""))


def _of_group(group, typed, types, within):
    for name in typed.keys() ^ {*group.fields, *group.lacks.split()}:
        yield f"{within}{name} is known to only one side"
    for name in typed.keys() & {*group.retired.split()}:
        yield f"{within}{name} is not retired"
    for name in typed.keys() & group.fields.keys():
        if not typed[name].startswith("NotRequired") and name not in group.required.split():
            yield f"{within}{name} is required"
        yield from _of_parser(group.fields[name], typed[name], types, f"{within}{name}")


def _of_parser(parser, annotation, types, where):
    names, values = type_names(annotation), literals(annotation)
    if "" in values and _refusal(parser, ""):
        yield f"{where} can be unset"
    listed = False
    while isinstance(parser, Clearable | Many):
        listed, parser = listed or isinstance(parser, Many), parser.item
    if listed and "List" not in names:
        yield f"{where} is no list"
    if isinstance(parser, Group):
        if not (own := names & types.keys()):
            yield f"{where} is no object"
            return
        # Of several types, as with a card's number or its token, any one will do.
        typed = {
            name: it if len(own) == 1 else f"NotRequired[{it}]"
            for each in own
            for name, it in fields(types[each]).items()
        }
        yield from _of_group(parser, typed, types, f"{where}.")
    elif not names & {"Dict", *types}:
        yield from _of_scalar(parser, names, values - {""}, where)


def _of_scalar(parser, names, values, where):
    for value in values:
        if _refusal(parser, value):
            yield f"{where} refuses {value}"
    # An enum that is typed as open to any `str` is so only for the sake of later versions.
    for name in names & _SAMPLES.keys() - ({"str"} if values else set()):
        if all(_refusal(parser, sample) for sample in _SAMPLES[name]):
            yield f"{where} refuses a {name}"
    if values or "str" not in names:
        try:
            parser("nonsense", where)
        except Refusal as refusal:
            if offered := re.search(r"must be one of (.*)", refusal.message):
                yield from (f"{where} takes {it}" for it in {*offered[1].split(", ")} - values)
        else:
            yield f"{where} takes anything"


def _refusal(parser, value):
    try:
        parser(value, "name")
    except Refusal as refusal:
        return None if isinstance(refusal, Gap) else refusal
    return None
