"""What a rulebook and its scenarios mean, in terms that do not depend on generated ids.

For a new folder of files: `python -m tests.compatibility.meanings FOLDER`.
"""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from tillproof.core.scenarios.staging import stage

NOW = datetime(2026, 11, 16, 12, tzinfo=UTC)
_WORDING = {"rule", "standing"}


def meaning(rulebook, scenarios):
    return {
        "rulebook": rulebook.model_dump(mode="json"),
        "scenarios": {it.slug: it.model_dump(mode="json") for it in scenarios},
        "keys": {it.slug: _key(stage(it, rulebook, now=NOW, rng=Random(7))) for it in scenarios},
    }


def read(folder):
    from tests.harness.scenario_files import read_scenarios
    from tillproof.core.documents import load_document
    from tillproof.core.scenarios.rulebook import Rulebook

    rulebook = load_document(Rulebook, (folder / "rulebook.yaml").read_bytes())
    return rulebook, read_scenarios((folder / "scenarios.yaml").read_bytes(), rulebook, now=NOW)


def write(folder, content):
    with (folder / "meaning.json").open("x") as file:
        file.write(json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def _key(staged):
    names = {it.id: f"payment for {it.description}" for it in staged.start.payments}
    names[staged.customer.id] = "the customer"

    def plain(value):
        if isinstance(value, dict):
            return {name: plain(it) for name, it in value.items() if name not in _WORDING}
        if isinstance(value, list):
            return list(map(plain, value))
        if isinstance(value, str) and any(map(str.isupper, value)) and "_" in value:
            return names.get(value, value.partition("_")[0])
        return value

    return plain(staged.key.model_dump(mode="json"))


if __name__ == "__main__":
    write(Path(sys.argv[1]), meaning(*read(Path(sys.argv[1]))))
