"""What an installed Stripe SDK knows, read from its generated source."""

import ast
import os
import re
import sys
from functools import cache, cached_property
from pathlib import Path

import pytest
import stripe

OLD_SDK_FOLDER = Path(sys.prefix) / "stripe-11"
_CALL = re.compile(r'self\._request\w*\(\s*"(\w+)",\s*"([^"]+)"')
_CLASS_NAMES = {
    "item": "line_item",
    "line_item": "invoice_line_item",
    "invoiceitem": "invoice_item",
}


def require(present, how):
    """A developer may lack a tool. CI may not."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this needs {how}")


@cache
def fields(definition: ast.ClassDef) -> dict[str, str]:
    """The annotations of a generated class, by field."""
    return {
        node.target.id: re.sub(r"""['"]""", "", ast.unparse(node.annotation).replace("''", "EMPTY"))
        for node in definition.body
        if isinstance(node, ast.AnnAssign) and node.target.id.islower()
    }


@cache
def nested(definition: ast.ClassDef | ast.Module) -> dict[str, ast.ClassDef]:
    return {node.name: node for node in definition.body if isinstance(node, ast.ClassDef)}


@cache
def literals(annotation: str) -> set[str]:
    """The values that an annotation names."""
    named = ", ".join(re.findall(r"Literal\[(.*?)\]", annotation))
    return {value.replace("EMPTY", "") for value in named.split(", ") if value}


@cache
def type_names(annotation: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r"Literal\[.*?\]", "", annotation)))


@cache
def _classes_in(file: Path) -> dict[str, ast.ClassDef]:
    return nested(ast.parse(file.read_text()))


class Sdk:
    def __init__(self, root: Path):
        self.root = root
        self.version = re.search(r'CURRENT = "(.+)"', (root / "_api_version.py").read_text())[1]

    @cached_property
    def routes(self) -> dict[str, tuple[Path, str | None]]:
        """Every route, as in `POST /v1/refunds/*`, with its service and its parameter type."""
        found = {}
        for file in self.root.rglob("*_service.py"):
            for method in file.read_text().split("    def ")[1:]:
                if call := _CALL.search(method):
                    params = re.search(r'(\w+Params)"', method[: call.start()])
                    path = re.sub(r"\{\w+\}", "*", call[2])
                    found[f"{call[1].upper()} {path}"] = file, params and params[1]
        return found

    def param_types(self, route: str) -> tuple[str, dict[str, ast.ClassDef]]:
        """The name of a route's parameter type, and that type with those of nested parameters."""
        service, name = self.routes[route]
        if not (self.root / "params").is_dir():
            [definition] = _classes_in(service).values()
            return name, nested(definition)
        folder = self.root / "params" / service.parent.relative_to(self.root)
        return name, _classes_in(folder / f"_{re.sub(r'(?<!^)(?=[A-Z])', '_', name).lower()}.py")

    def object_type(self, object_name: str) -> ast.ClassDef:
        package, _, name = _CLASS_NAMES.get(object_name, object_name).rpartition(".")
        [definition] = _classes_in(self.root / package / f"_{name}.py").values()
        return definition

    def object_fields(self, object_name: str) -> set[str]:
        """The fields that hold more than a plain value, and so might be expanded."""
        plain = {"Optional", "Union", "List", "str", "int", "bool", "float", "Decimal"}
        annotations = fields(self.object_type(object_name))
        return {name for name, it in annotations.items() if type_names(it) - plain} - {"metadata"}


CURRENT = Sdk(Path(stripe.__file__).parent)


@cache
def eleven() -> Sdk:
    require(OLD_SDK_FOLDER.is_dir(), "stripe 11, which `make setup` installs")
    return Sdk(OLD_SDK_FOLDER / "stripe")
