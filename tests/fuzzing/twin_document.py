"""An OpenAPI document of the twin, read from its router. Forms are flat, in Stripe's brackets."""

from functools import cache
from inspect import getclosurevars

from tests.twin.furnished import KINDS
from tests.twin.shop import DAY, END_SECONDS, NOW_SECONDS
from tillproof.core.twin import kinds
from tillproof.core.twin import params as p
from tillproof.core.twin.older import CHANGES
from tillproof.core.twin.router import ROUTES
from tillproof.core.twin.versions import OLDEST_VERSION

VERSIONS = [OLDEST_VERSION, *(change.version for change in CHANGES)]
MOMENTS = [NOW_SECONDS - 40 * DAY, NOW_SECONDS, NOW_SECONDS + DAY, END_SECONDS, END_SECONDS + DAY]
_NAMED = {kind.name: kind for kind in KINDS} | {
    "balance_transaction": kinds.BALANCE_ENTRY,
    "default_payment_method": kinds.CARD,
    "from_subscription": kinds.SUBSCRIPTION,
    "id": kinds.SUBSCRIPTION_ITEM,
    "invoice_line_item": kinds.INVOICE_LINE,
    "schedule": kinds.SCHEDULE,
    "session": kinds.CHECKOUT,
    "test_clock": kinds.CLOCK,
}
_WORDS = {
    "currency": ["eur", "eur", "eur", "jpy", "kwd"],
    "email": ["ada@example.com"],
    "off_session": ["true", "recurring"],
    "percent_off": ["10", "33.33", "100"],
    "query": ["created>1", "metadata['a']:null", "status:'active' OR amount<5"],
    "token": ["tok_visa", "tok_chargeDeclined", "tok_chargeCustomerFail"],
}
_DESK = {"customer": {"type": "string"}, "reason": {"type": "string"}}


def _schema(parser, name):
    """`x-kind` is the kind of object that it names, and `x-moment` marks a time."""
    closed = getclosurevars(parser).nonlocals
    if name in _WORDS:
        return {"type": "string", "examples": _WORDS[name]}
    if parser is p.boolean:
        return {"type": "boolean"}
    if parser in (p.timestamp, p.time_range) or "timestamp_or" in parser.__qualname__:
        times = {"type": "integer", "minimum": 1, "maximum": p.MAX_TIMESTAMP}
        return {**times, "x-moment": True, "examples": [*MOMENTS, *closed.get("allowed", ())]}
    if words := closed.get("allowed") or closed.get("harmless"):
        return {"type": "string", "enum": list(words)}
    if "least" in closed:
        return {"type": "integer", "minimum": closed["least"], "maximum": closed["most"]}
    return {"type": "string", **({"x-kind": _NAMED[name].name} if name in _NAMED else {})}


def _fields(parser, key="", name="", needed=True):
    """Each form key, its schema, and whether every call must have it."""
    if isinstance(parser, p.Group):
        for inner, item in parser.fields.items():
            full = f"{key}[{inner}]" if key else inner
            yield from _fields(item, full, inner, needed and inner in parser.required.split())
    elif isinstance(parser, p.Many):
        yield from _fields(parser.item, f"{key}[0]", name, needed)
        yield from _fields(parser.item, f"{key}[1]", name, False)
    elif isinstance(parser, p.Clearable):
        yield from _fields(parser.item, key, name, needed)
    else:
        yield f"{key}[a]" if name == "metadata" else key, _schema(parser, name), needed


def _operation(method, named, properties, required=()):
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": _schema(p.text, name)}
        for name in named
    ]
    versions = {"type": "string", "enum": VERSIONS}
    parameters += [
        {"name": "Stripe-Version", "in": "header", "schema": versions},
        {"name": "Idempotency-Key", "in": "header", "schema": {"type": "string"}},
    ]
    operation = {"parameters": parameters, "responses": {"default": {"description": "JSON"}}}
    if method == "POST":
        form = {"type": "object", "properties": properties, "additionalProperties": False}
        form |= {"required": list(required)} if required else {}
        content = {"application/x-www-form-urlencoded": {"schema": form}}
        return operation | {"requestBody": {"required": True, "content": content}}
    parameters += [
        {"name": key, "in": "query", "required": key in required, "schema": schema}
        for key, schema in properties.items()
    ]
    return operation


@cache
def document():
    paths = {
        f"/desk/{name}": {"post": _operation("POST", (), _DESK)}
        for name in ("handovers", "incidents")
    }
    for pattern, route in ROUTES.items():
        method, path = pattern.split()
        steps = path.split("/")
        named = [steps[at - 1].removesuffix("s") for at, step in enumerate(steps) if step == "*"]
        path = path.replace("*", "{{{}}}").format(*named)
        fields = list(_fields(route.params))
        properties = {key: schema for key, schema, _ in fields}
        required = [key for key, _, needed in fields if needed]
        paths.setdefault(path, {})[method.lower()] = _operation(method, named, properties, required)
    return {"openapi": "3.1.0", "info": {"title": "The twin", "version": "1"}, "paths": paths}


def ids_in(account, kind_name):
    kind = next(it for it in KINDS if it.name == kind_name)
    return [kind.id_of(record) for record in kind.records(account)]
