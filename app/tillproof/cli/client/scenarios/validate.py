"""`tillproof scenarios validate`, which needs no server."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from tillproof.cli.client.exits import Exit, UsageError
from tillproof.cli.client.scenarios.local import Review, counted, described, named_files, read
from tillproof.cli.client.text import say
from tillproof.core.documents import InvalidDocument, Mistake, load_document, located
from tillproof.core.parsing import Document
from tillproof.core.scenarios.files import scenario_documents, scenario_in
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.scenarios.spoken_requests import unrequested
from tillproof.core.spelling import folded, respell
from tillproof.scenarios.slugs import is_reserved


def validate(paths: Sequence[Path], *, rulebook_file: Path | None) -> Exit:
    rulebook = _rulebook(rulebook_file) if rulebook_file else Rulebook()
    files, review = named_files(paths, but=rulebook_file), Review()
    for path in files:
        try:
            documents = scenario_documents(read(path))
        except InvalidDocument as error:
            review.report(path, error.mistakes)
            continue
        for document in documents:
            _check(path, document, rulebook, review)
    under = f"under {rulebook_file or 'the default rulebook'}"
    if review.mistakes:
        advice = "" if rulebook_file else " If yours differs, name it with --rulebook."
        say(f"{counted(review.mistakes, 'mistake')}, {under}.{advice}")
        return Exit.FAIL
    found = f"{counted(len(review.homes), 'scenario')} in {counted(len(files), 'file')}"
    say(f"{found}: no mistakes, {under}.")
    return Exit.PASS


def _check(path: Path, document: Document, rulebook: Rulebook, review: Review) -> None:
    try:
        scenario = scenario_in(document, rulebook, now=datetime.now(UTC))
    except InvalidDocument as error:
        review.report(path, error.mistakes)
        return
    for it in located(unrequested(scenario), respell(Scenario, document)):
        say(described(path, Mistake("warning", f"{it.field}: {it.message}", it.line)))
    slug = scenario.slug
    line = next(document.lines[key,] for key in document.content if folded(key) == "slug")
    if is_reserved(slug):
        message = f"{slug} is kept for a built-in scenario; choose another slug"
        review.report(path, [Mistake("slug", message, line)])
    review.claim(path, slug, line=line)


def _rulebook(path: Path) -> Rulebook:
    try:
        return load_document(Rulebook, read(path))
    except InvalidDocument as error:
        raise UsageError("; ".join(described(path, it) for it in error.mistakes)) from None
