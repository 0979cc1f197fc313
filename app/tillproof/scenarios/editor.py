"""A scenario being edited, in the form or as YAML. What was typed is kept until it is saved."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self

import yaml

from tillproof.core.documents import InvalidDocument, Mistake
from tillproof.core.scenarios import files
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.core.spelling import respell
from tillproof.infra.forms import Form
from tillproof.scenarios import slugs
from tillproof.scenarios.form.content import Content, Fields, content_of, holds, sheet_of
from tillproof.scenarios.form.controls import ASKS, PAYMENTS
from tillproof.scenarios.form.sheet import Sheet
from tillproof.scenarios.transfer import only_document


@dataclass
class Editor:
    sheet: Sheet = field(default_factory=Sheet)
    text: str | None = None
    """The YAML, while that is what is edited."""

    @classmethod
    def blank(cls) -> Self:
        editor = cls()
        editor.sheet.add_row(PAYMENTS.name)
        editor.sheet.add_row(ASKS.name)
        return editor

    @classmethod
    def opening(cls, scenario: Scenario, source: str | None = None, *, as_yaml: bool) -> Self:
        """In the form, unless that would lose something."""
        editor, fields = cls(text=source or files.to_yaml([scenario])), files.to_content(scenario)
        if not as_yaml:
            with suppress(InvalidDocument):
                editor._take(fields)
        return editor

    @classmethod
    def sent_in(cls, form: Form) -> Self:
        if form.every("yaml"):
            return cls(text=form.text("yaml").replace("\r\n", "\n"))
        return cls(Sheet.sent_in(form))

    def switch(self, rulebook: Rulebook, taken: Collection[str]) -> None:
        """Go to the other way of editing, or raise InvalidDocument and stay."""
        if self.text is None:
            fields = self._content(taken).fields
            self.text = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=96)
            return
        try:
            self._take(files.to_content(self.read(rulebook, taken)))
        except InvalidDocument as mistakes:
            written = respell(Scenario, only_document(self.text.encode())).content
            if not isinstance(written, dict):
                raise
            try:
                self._take(written)
            except InvalidDocument:
                raise mistakes from None

    def read(self, rulebook: Rulebook, taken: Collection[str]) -> Scenario:
        """Raises InvalidDocument, whose mistakes name lines of the YAML or controls of the form."""
        now = datetime.now(UTC)
        if self.text is not None:
            return files.scenario_in(only_document(self.text.encode()), rulebook, now=now)
        content = self._content(taken)
        try:
            return files.scenario_from(content.fields, rulebook, now=now)
        except InvalidDocument as error:
            placed = (Mistake(content.control_of(it.field), it.message) for it in error.mistakes)
            raise InvalidDocument(*placed) from None

    def _content(self, taken: Collection[str]) -> Content:
        content = content_of(self.sheet)
        slug = slugs.free_slug(slugs.from_title(content.fields.get("title", "")), taken)
        content.fields = {"format": 1, "slug": slug} | content.fields
        return content

    def _take(self, fields: Fields) -> None:
        if (self.text or "").count("#") > str(fields).count("#"):
            raise InvalidDocument(
                Mistake("", "The form would drop the comments, so it stays YAML.")
            )
        if not holds(fields):
            raise InvalidDocument(
                Mistake("", "The form cannot show all of this, so it stays YAML.")
            )
        self.sheet, self.text = sheet_of(fields), None
