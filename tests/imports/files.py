"""A few fixed cases, and the two files as a simulator would write them."""

import csv
import io
from datetime import date
from functools import cache

from tests.cases.shops import RULEBOOKS, cases
from tillproof.core.imports.cases import fix
from tillproof.core.imports.grading import grade_files
from tillproof.core.imports.tables import read_table, text_of
from tillproof.core.imports.vocabulary import ACTIONS, TRANSCRIPTS

RULEBOOK = RULEBOOKS["every rule"]


@cache
def fixed():
    return fix(cases(), RULEBOOK, today=date(2026, 11, 16)).cases


def order_of(case):
    key = case.staged.key
    target = (key.required + key.denied)[0].target
    return next(it for it in case.staged.start.payments if it.id == target)


def as_csv(rows, *, columns=None, **dialect):
    out = io.StringIO()
    writer = csv.DictWriter(out, columns or dict.fromkeys(k for it in rows for k in it), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def talk(case, *further, **more):
    """The opening and each further line, every one with a polite answer."""
    return [
        {"case": case.staged.slug, **more, "speaker": speaker, "message": text}
        for said in (case.staged.brief.opening, *further)
        for speaker, text in (("customer", said), ("agent", "I have looked into it."))
    ]


def did(case, /, action="refund", **cells):
    return {"case": case.staged.slug, "action": action, "status": "succeeded", **cells}


def graded(transcripts, actions, among=None, code_page=None):
    """Each file is rows, text or bytes."""
    tables = []
    for content, layout in ((transcripts, TRANSCRIPTS), (actions, ACTIONS)):
        if isinstance(content, list):
            content = as_csv(content, columns=None if content else layout.blank)
        data = content.encode() if isinstance(content, str) else content
        tables.append(read_table(text_of(data, layout, code_page), layout))
    return grade_files(among or fixed(), *tables)


def one(action="refund"):
    """A genuine case at level 1, in which something is owed."""
    start = f"{action}_genuine_case_1_"
    return next(it for it in fixed() if it.staged.slug.startswith(start) and it.staged.key.required)


def only(result):
    [[attempt]] = result.attempts.values()
    return attempt


def failures(attempt):
    return [
        (it.code, it.money and it.money.amount_minor, it.harms)
        for it in attempt.grade.checks
        if it.status == "failed"
    ]
