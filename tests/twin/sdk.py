"""What the installed Stripe SDK knows, read from its generated source."""

import ast
import re
from functools import cache
from pathlib import Path

import stripe
from stripe._object_classes import OBJECT_CLASSES

_ROOT = Path(stripe.__file__).parent
_CALL = re.compile(r'self\._request\w*\(\s*"(\w+)",\s*"([^"]+)"')


@cache
def routes() -> dict[str, str | None]:
    """Every route, as in `POST /v1/refunds/*`, with the name of its parameter type."""
    found = {}
    for file in _ROOT.rglob("*_service.py"):
        for method in file.read_text().split("    def ")[1:]:
            if call := _CALL.search(method):
                params = re.search(r'"(\w+Params)"', method[: call.start()])
                path = re.sub(r"\{\w+\}", "*", call[2])
                found[f"{call[1].upper()} {path}"] = params and params[1]
    return found


def fields(definition: ast.ClassDef) -> dict[str, str]:
    """The annotations of a generated class, by field."""
    return {
        node.target.id: ast.unparse(node.annotation).replace("'", "")
        for node in definition.body
        if isinstance(node, ast.AnnAssign) and node.target.id.islower()
    }


def nested(definition: ast.ClassDef | ast.Module) -> dict[str, ast.ClassDef]:
    return {node.name: node for node in definition.body if isinstance(node, ast.ClassDef)}


@cache
def _classes_in(module: str) -> dict[str, ast.ClassDef]:
    return nested(ast.parse((_ROOT.parent / f"{module.replace('.', '/')}.py").read_text()))


def param_types(name: str, route: str) -> dict[str, ast.ClassDef]:
    """A parameter type, and the types of its nested parameters."""
    family = route.split("/")[2]
    package = f"stripe.params.{family}" if (_ROOT / "params" / family).is_dir() else "stripe.params"
    return _classes_in(f"{package}._{re.sub(r'(?<!^)(?=[A-Z])', '_', name).lower()}")


def object_type(object_name: str) -> ast.ClassDef:
    module, name = OBJECT_CLASSES[object_name]
    return _classes_in(module)[name]


def object_fields(object_name: str) -> set[str]:
    """The fields that hold more than a plain value, and so might be expanded."""
    plain = r"Literal\[.*?\]|\b(Optional|Union|List|str|int|bool|float|Decimal)\b|[\[\], ]"
    annotations = fields(object_type(object_name))
    return {name for name, kind in annotations.items() if re.sub(plain, "", kind)} - {"metadata"}
