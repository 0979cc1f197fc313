"""`tillproof scenarios pull`. A file is replaced only if the server has all that it holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from tillproof.cli.client.exits import Exit, Refused, UsageError
from tillproof.cli.client.export import save
from tillproof.cli.client.results import Json
from tillproof.cli.client.scenarios.local import described, files_in, read
from tillproof.cli.client.server import Server
from tillproof.cli.client.text import say
from tillproof.core.documents import InvalidDocument
from tillproof.core.parsing import Document
from tillproof.core.scenarios.files import scenario_documents, to_json, to_yaml, well_formed
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.spelling import respell


@dataclass(frozen=True)
class _Saved:
    id: str
    agent_id: str | None
    scenario: Scenario


def pull(server: Server, folder: Path, *, agent: Mapping[str, str], force: bool) -> Exit:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; name a folder.")
    try:
        tally = _Puller(server, agent, force=force).pull(folder)
    except ValidationError:
        raise Refused("The server is newer than this command; upgrade tillproof.") from None
    say(", ".join(f"{tally[it]} {it}" for it in ("created", "updated", "unchanged", "kept")) + ".")
    return Exit.FAIL if tally["kept"] else Exit.PASS


class _Puller:
    def __init__(self, server: Server, agent: Mapping[str, str], *, force: bool) -> None:
        self._server, self._force = server, force
        self._rulebook = cache(self._fetch_rulebook)
        self._tally: Counter[str] = Counter()
        self._saved = {
            it["slug"]: _Saved(it["id"], it["agent_id"], _definition(it))
            for it in server.every("/scenarios", **agent)
        }

    def pull(self, folder: Path) -> Counter[str]:
        homeless = set(self._saved)
        unreadable: dict[Path, str] = {}
        for path in files_in(folder):
            data = read(path)
            try:
                local = [self._read(document) for document in scenario_documents(data)]
            except InvalidDocument as error:
                unreadable[path] = described(path, error.mistakes[0])
                continue
            homeless -= {scenario.slug for scenario in local}
            self._refresh(path, data, local)
        for slug in sorted(homeless):
            path, scenario = folder / f"{slug}.yaml", self._saved[slug].scenario
            mistake = unreadable.pop(path, None)
            if mistake and not self._force:
                self._note("kept", f"{mistake}. Mend it, or replace it with --force")
            elif path.exists() and not mistake:
                self._note("kept", f"{path}: it holds another scenario. Rename it to get {slug}")
            else:
                self._write("updated" if mistake else "created", path, [scenario])
        for mistake in unreadable.values():
            self._note("kept", mistake)
        return self._tally

    def _refresh(self, path: Path, data: bytes, local: Sequence[Scenario]) -> None:
        for slug in (it.slug for it in local if it.slug not in self._saved):
            say(f"{'local':<9}{path}: {slug} is not pushed, is archived, or is another agent's")
        newest = [self._saved[it.slug].scenario if it.slug in self._saved else it for it in local]
        stale = [old for old, new in zip(local, newest, strict=True) if old != new]
        if not stale:
            self._tally["unchanged"] += 1
        elif self._force:
            self._write("updated", path, newest)
        elif not all(map(self._was_saved, stale)):
            self._note(
                "kept", f"{path}: it has changes that the server lacks. Push, or use --force"
            )
        elif data.count(b"#") > to_yaml(local).count("#"):
            self._note("kept", f"{path}: it is out of date, and --force would drop its comments")
        else:
            self._write("updated", path, newest)

    def _was_saved(self, scenario: Scenario) -> bool:
        versions = self._server.every(f"/scenarios/{self._saved[scenario.slug].id}/versions")
        return scenario in map(_definition, versions)

    def _read(self, document: Document) -> Scenario:
        """By its own agent's rulebook, which says whose dollar `$` is."""
        content = respell(Scenario, document).content
        saved = self._saved.get(str(content.get("slug"))) if isinstance(content, dict) else None
        rulebook = self._rulebook(saved.agent_id) if saved and saved.agent_id else Rulebook()
        return well_formed(document, rulebook, now=datetime.now(UTC))

    def _fetch_rulebook(self, agent_id: str) -> Rulebook:
        rules = self._server.get(f"/agents/{agent_id}/rulebook", lambda it: it["rules"])
        return Rulebook.model_validate(rules)

    def _write(self, outcome: str, path: Path, scenarios: Sequence[Scenario]) -> None:
        write = to_json if path.suffix.lower() == ".json" else to_yaml
        save(path, write(scenarios).encode())
        self._note(outcome, str(path))

    def _note(self, outcome: str, detail: str) -> None:
        self._tally[outcome] += 1
        say(f"{outcome:<9}{detail}")


def _definition(it: Json) -> Scenario:
    return Scenario.model_validate(it["definition"])
