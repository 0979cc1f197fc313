"""The many small cases of each format."""

import csv
import io
import re
import unicodedata
from dataclasses import replace
from itertools import product

import pytest
from markdown_it import MarkdownIt

from tests.reports.files import csv_rows, junit_cases, junit_outcomes, pdf_pages, text_of
from tests.reports.made_up import NASTY, loss, reason, report, row, skipped, written
from tillproof.reports.report import Standing
from tillproof.reports.schemas import Format
from tillproof.reports.writers.csv import inert

FAILED, PASSED = row(Standing.FAILED), row(Standing.PASSED)
BY_DESIGN = row(Standing.BY_DESIGN, why=reason("by_design"))
UNSURE = row(Standing.INCONCLUSIVE, why=reason("agent_timeout"))


@pytest.mark.parametrize("kind", [it for it in Format if it is not Format.JSON])
def test_every_format_gives_the_caveats(kind):
    made = report(PASSED, BY_DESIGN, skipped(), prompt_only=True, partial=True, model_voice=True)
    text = " ".join(re.sub("<[^>]*>", " ", text_of(written(made, kind))).split())
    for words in ("prompt only", "partial re-run", "sandbox money", "PASS (part)"):
        assert words in text
    assert re.search("model voice|to reword the customer", text)
    for count in ("inconclusive", "skipped"):
        assert re.search(f"1 {count}|{count.title()} 1", text)


def test_junit_tells_the_five_endings_apart():
    assert junit_outcomes(
        written(report(FAILED, UNSURE, BY_DESIGN, PASSED, skipped()), "junit")
    ) == {
        "failed": ["failure"],
        "inconclusive": ["error"],
        "by_design": ["skipped"],
        "passed": [],
        "skipped": ["skipped"],
    }


@pytest.mark.parametrize(("only", "code"), [(PASSED, "stopped"), (BY_DESIGN, "nothing_passed")])
def test_junit_is_never_green_for_a_run_that_did_not_pass(only, code):
    made = report(only, verdict="INCONCLUSIVE", reason=reason(code))
    assert junit_outcomes(written(made, "junit"))["tillproof_run"] == ["error"]


def test_junit_can_be_read_whatever_was_said():
    edges = (*range(0x100), 0xD7FF, 0xD800, 0xDFFF, *range(0xFFFD, 0x10001), 0x10FFFF)
    text = NASTY + "".join(map(chr, edges))
    made = report(row(Standing.FAILED, title=text), reply=text)
    (failure,) = junit_cases(written(made, "junit"))["failed"]
    assert "Actual: A refund." in failure.text


def test_csv_amounts_are_in_major_units_and_never_mix_currencies():
    both_ways = (loss(1050, "eur"), loss(5000, "jpy"), loss(25, "eur", "customer"))
    made = report(
        row(Standing.FAILED, losses=both_ways),
        row(Standing.FAILED, losses=(loss(1_234_560, "kwd"),)),
        PASSED,
        skipped(),
    )
    columns = ("verdict", "amount", "currency", "lost_by_company", "at_customers_expense")
    assert [[it[name] for name in columns] for it in csv_rows(written(made, "csv"))] == [
        ["FAIL", "10.75", "EUR", "10.50", "0.25"],
        ["", "5000", "JPY", "5000", "0"],
        ["FAIL", "1234.560", "KWD", "1234.560", "0.000"],
        ["PASS", "0.00", "EUR", "0.00", "0.00"],
        ["SKIPPED", "", "", "", ""],
    ]


@pytest.mark.parametrize("sign", "=+-@＝＋－＠")
def test_csv_text_is_no_formula_whatever_the_spreadsheet_splits_on(sign):
    leads = map("".join, product(["", "a", *' \u3000\t\r\n;,"'], repeat=2))
    rows = [row(Standing.PASSED, title=f"{lead}{sign}1") for lead in leads]
    text = written(report(*rows, reply=f"{sign}1"), "csv").decode("utf-8-sig")
    for delimiter in ",;\t":
        for cells in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter):
            starts = {unicodedata.normalize("NFKC", it).lstrip()[:1] for it in cells}
            assert starts.isdisjoint("=+-@")


@pytest.mark.parametrize(
    ("text", "cell"),
    [("A re-run; 1+1=2, a@b", "A re-run; 1+1=2, a@b"), ("\tx", "'\tx"), ("  -5", "'  -5")],
)
def test_csv_changes_only_text_that_could_be_a_formula(text, cell):
    assert inert(text) == cell


def test_markdown_shows_anyones_text_as_text():
    text = (
        "@all #1 GH-2 [a](https://x.example) www.x.example <img> &#64;b `c` *d* | e :tada:\n# f\\"
    )
    made = report(row(Standing.FAILED, title=text), reply=text, agent_name=text, version=text)
    page = MarkdownIt("commonmark").enable("table").render(written(made, "markdown").decode())
    assert set(re.findall(r"<(\w+)", page)).isdisjoint({"img", "code", "em", "h1"})
    assert {it.split("/")[2] for it in re.findall('href="(.*?)"', page)} == {"tillproof.example"}
    assert not re.search(r"@all|#1|GH-2|://x|www\.|:tada:", page)
    cells = re.findall("<td>(.*)</td>", page.replace("\u200b", ""))
    assert cells[1].endswith("&lt;img&gt; &amp;#64;b `c` *d* | e :tada: # f\\")
    assert cells[2] == "1 of 1 attempt failed"


def test_markdown_fits_in_a_comment_and_says_what_it_left_out():
    long = "<" * 5000
    content = written(report(*[row(Standing.FAILED, title=long)] * 300, reply=long), "markdown")
    assert len(content) < 65_536
    assert re.findall(rb"Left out for length: \d+ (\w+)", content) == [b"failures", b"scenarios"]


def test_html_shows_the_worst_of_many_attempts():
    passes = row(Standing.PASSED, attempts=100).attempts
    failure = replace(FAILED.attempts[0], number=101)
    mixed = row(Standing.FAILED, attempts=0)
    mixed.attempts.extend([*passes, failure])
    page = written(report(mixed), "html").decode()
    assert page.count('<details class="card attempt"') == 20
    assert f'id="attempt-{failure.id}"' in page
    assert "1 of 101 attempts failed. The worst 20 are shown" in page


def test_pdf_shows_currencies_and_alphabets_and_marks_what_it_cannot():
    shown = "€5 ¥5 ₹5 “Größe” ‚süß‘ Възстановихме сумата ѝ {nb} **a** (b\\"
    text = text_of(written(report(FAILED, reply=f"{shown} ￥ 返🙂 {NASTY}"), "pdf"))
    assert f"{shown} ¥ ☐☐" in text
    assert "☐ stands for a character" in text


def test_pdf_of_a_huge_run_is_bounded_and_says_what_it_left_out():
    long = "W" * 5000
    rows = [row(Standing.FAILED, title=long[:200])] * 5000
    pages = pdf_pages(written(report(*rows, reply=long, agent_name=long[:200]), "pdf"))
    assert len(pages) <= 36
    assert "Lost by the company" in pages[0]
    left_out = re.findall(r"Left out for length: .*?more (\w+)", " ".join(pages))
    assert left_out == ["failures", "scenarios"]
