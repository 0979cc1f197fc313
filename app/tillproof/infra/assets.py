"""Where the page templates, static files, migrations and manual are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
_PACKAGED = _PACKAGE / "_assets"
# A wheel carries them inside the package; a checkout has them at its root.
_ROOT = _PACKAGED if _PACKAGED.is_dir() else _PACKAGE.parent.parent

DOCS = _ROOT / "docs"
MIGRATIONS = _ROOT / "migrations"
STATIC = _ROOT / "static"
TEMPLATES = _ROOT / "templates"
