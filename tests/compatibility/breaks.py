"""What a newer JSON Schema or OpenAPI document takes away from a program written for an older."""

import operator
from dataclasses import dataclass, field

_ANY = "any"
_TIGHTER = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), operator.gt),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems"), operator.lt),
}


@dataclass
class _Place:
    types: set = field(default_factory=set)
    values: set | None = None
    bounds: dict = field(default_factory=dict)
    required: bool = False
    parent: str | None = None


def in_schema(old, new, *, sent_to_us, name="", roots=None):
    """`roots` are the two documents that references point into."""
    old_root, new_root = roots or (old, new)
    before, after = _places([old], old_root, name), _places([new], new_root, name)
    for path, was in before.items():
        if now := after.get(path):
            yield from (f"{path}: {it}" for it in _changes(was, now, sent_to_us))
        elif was.parent in after:
            yield f"{path}: removed"
    for path, now in after.items():
        if sent_to_us and now.required and path not in before and now.parent in before:
            yield f"{path}: newly required"


def in_openapi(old, new):
    for path, operations in old["paths"].items():
        for method, was in operations.items():
            route = f"{method.upper()} {path}"
            if (now := new["paths"].get(path, {}).get(method)) is None:
                yield f"{route}: removed"
                continue
            for part, sent_to_us in ((_request, True), (_responses, False)):
                yield from in_schema(
                    part(was), part(now), sent_to_us=sent_to_us, name=route, roots=(old, new)
                )


def an_object(properties, required=()):
    return {"type": "object", "properties": properties, "required": sorted(required)}


def _request(operation):
    named = {f"{it['in']}:{it['name']}": it for it in operation.get("parameters", ())}
    if body := operation.get("requestBody"):
        named["body"] = {"schema": _by_media_type(body), "required": body.get("required")}
    required = [name for name, it in named.items() if it.get("required")]
    return an_object({name: it["schema"] for name, it in named.items()}, required)


def _responses(operation):
    return an_object({status: _by_media_type(it) for status, it in operation["responses"].items()})


def _by_media_type(message):
    content = message.get("content", {})
    return an_object({media: it.get("schema", {}) for media, it in content.items()})


def _changes(was, now, sent_to_us):
    # We must take all that we took, and may send only what we sent.
    given, taken = (was.types, now.types) if sent_to_us else (now.types, was.types)
    if _ANY not in taken and given - taken - ({"integer"} if "number" in taken else set()):
        yield f"was {' or '.join(sorted(was.types))}, is {' or '.join(sorted(now.types))}"
    if was.values and now.values:
        yield from (f"the value {it} is removed" for it in sorted(was.values - now.values))
    if not sent_to_us:
        if was.required and not now.required:
            yield "may now be left out"
        return
    if now.values and not was.values:
        yield "now takes only some values"
    if now.required and not was.required:
        yield "newly required"
    for bound, limit in now.bounds.items():
        if bound not in was.bounds or _TIGHTER[bound](limit, was.bounds[bound]):
            yield f"{bound} is now {limit}"


def _forms(schema, root, within):
    """Each alternative of a schema, with the references that led to it."""
    if not isinstance(schema, dict):
        yield {}, within
    elif reference := schema.get("$ref"):
        if reference not in within:
            target = root
            for step in reference.split("/")[1:]:
                target = target[step]
            yield from _forms(target, root, {*within, reference})
    elif options := schema.get("anyOf") or schema.get("oneOf"):
        for option in options:
            yield from _forms(option, root, within)
    else:
        yield schema, within


def _places(schemas, root, path, within=frozenset()):
    found = [it for schema in schemas for it in _forms(schema, root, within)]
    within = set(within).union(*(references for _, references in found))
    place, children = _Place(), {}
    for form, _ in found:
        kind = form.get("type", _ANY)
        place.types |= {kind} if isinstance(kind, str) else set(kind)
        if values := form.get("enum") or ([form["const"]] if "const" in form else None):
            place.values = (place.values or set()) | set(map(repr, values))
        place.bounds |= {name: form[name] for name in _TIGHTER.keys() & form}
        inner = {"[]": form.get("items"), "*": form.get("additionalProperties")}
        inner = {name: it for name, it in inner.items() if isinstance(it, dict)}
        for name, child in (inner | form.get("properties", {})).items():
            children.setdefault(name, []).append(child)
    objects = [form for form, _ in found if "properties" in form]
    places = {path: place}
    for name, child in children.items():
        places |= _places(child, root, child_path := f"{path} {name}".strip(), within)
        places[child_path].parent = path
        places[child_path].required = bool(objects) and all(
            name in it.get("required", ()) for it in objects
        )
    return places
