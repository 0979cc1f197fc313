"""The API's OpenAPI document, and a page made from it that needs nothing from another site."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.openapi.utils import get_openapi

from tillproof.infra.pages import render
from tillproof.web.problems import MEDIA_TYPE

OPENAPI_URL = "/api/v1/openapi.json"
router = APIRouter(include_in_schema=False)


def describe(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema is None:
        document = get_openapi(
            title=app.title,
            version="1",
            description=app.description,
            routes=app.routes,
            separate_input_output_schemas=False,
        )
        for operations in document["paths"].values():
            for operation in operations.values():
                if errors := operation["responses"].get("4XX"):
                    errors["content"] = {MEDIA_TYPE: errors["content"]["application/json"]}
                    if upstream := operation["responses"].get("502"):
                        upstream["content"] = errors["content"]
        app.openapi_schema = document
    return app.openapi_schema


@router.get("/docs")
def reference_page(request: Request) -> Response:
    document = request.app.openapi()
    groups = defaultdict(list)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            groups[operation["tags"][0]].append((method.upper(), path, operation))
    return render(
        request,
        "reference.html",
        document=document,
        groups=groups,
        type_parts=_type_parts,
        openapi_url=OPENAPI_URL,
    )


def _type_parts(schema: Mapping[str, Any]) -> list[tuple[str, bool]]:
    """A schema's type in words, each with whether it names another schema."""
    if "$ref" in schema:
        return [(schema["$ref"].rpartition("/")[2], True)]
    if "anyOf" in schema:
        return [part for one in schema["anyOf"] for part in [("or", False), *_type_parts(one)]][1:]
    if "items" in schema:
        return [("list of", False), *_type_parts(schema["items"])]
    kind = schema.get("format") or schema.get("type", "any")
    words = " or ".join(map(str, schema.get("enum") or ([kind] if isinstance(kind, str) else kind)))
    return [(words, False)]
