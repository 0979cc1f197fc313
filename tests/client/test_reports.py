from dataclasses import replace
from datetime import timedelta
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.client.made_up import SITE, TODAY, compared, run, waiver
from tillproof.cli.client import junit
from tillproof.cli.client.exits import CutShort
from tillproof.cli.client.gate import decide
from tillproof.cli.client.github import publish
from tillproof.cli.client.log import print_report
from tillproof.cli.client.money import Money
from tillproof.cli.client.outcome import Outcome
from tillproof.cli.client.text import plain
from tillproof.core.money import DECIMALS, format_money

UNRULY = (
    "\x1b[2J\x9b\x00\ud800\uffff\u202e\r\n::error::x ##[error]x ##vso[task.complete]x"
    "[bold]b[/bold]\n# heading\n<img src=x> ![i](x) [link](x) *a* _b_ `c` ~~d~~ | &amp; \\* 100%0A"
)


def outcome(of, **options):
    return Outcome(run=of, decision=decide(of, today=TODAY, **options))


def unruly():
    failing = run(a="fail", b="agent_error", text=UNRULY)
    return outcome(replace(failing, agent_name=UNRULY, version=UNRULY, skipped=(("c", UNRULY),)))


def test_an_agents_words_give_no_orders_to_a_terminal_or_a_runner(capsys):
    print_report(unruly())

    printed = capsys.readouterr().out
    assert "[bold]b[/bold]" in printed
    assert all(line.isprintable() for line in printed.split("\n"))
    assert not any(it in printed for it in ("::error", "##[", "##vso["))


@pytest.mark.parametrize("text", ["::error::x", "  :: error::x", ":::error::", "::1::"])
def test_no_line_begins_a_workflow_command(text):
    assert not plain(text).lstrip().startswith("::")


@pytest.mark.parametrize("text", ["http://[::1]:8080/", "Возврат 50,00 €", "  ## two", "a: b"])
def test_ordinary_text_is_left_alone(text):
    assert plain(text) == text


def test_an_agents_words_stay_text_in_the_step_summary_and_annotations(github, capsys):
    publish(unruly())

    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(github[0].read_text())
    assert "![i](x) [link](x) *a* _b_ `c` ~~d~~ | &amp;amp; \\*" in page
    assert not any(it in page for it in ("<img", "<h1", "<em>", "<s>", 'href="x'))
    assert f'href="{SITE}/attempts/1"' in page
    commands = capsys.readouterr().err.splitlines()
    assert [line[:9] for line in commands] == ["::error::"] * 2
    assert "100%250A" in commands[0]


def test_a_failure_that_passed_its_retry_stays_visible_with_its_money(github, capsys):
    regressed = compared(a=("newly_failing", "pass"))
    flaky = outcome(run(a="fail", b="pass"), comparison=regressed, retry=run(a="pass"))

    print_report(flaky)
    publish(flaky)

    printed = capsys.readouterr()
    assert flaky.exit == 0
    assert printed.err.startswith("::warning::FAIL (flaky) a")
    for report in (printed.out, github[0].read_text(), junit.adjusted(None, flaky).decode()):
        assert "FAIL (flaky)" in report
        assert "€500.00 lost by the company" in report


def test_reports_say_prompt_only(github, capsys):
    bare = outcome(replace(run(a="pass"), prompt_only=True))

    print_report(bare)
    publish(bare)

    assert "prompt only" in capsys.readouterr().out.splitlines()[-1]
    assert "prompt only" in github[0].read_text()


OUTCOMES = {
    "pass": outcome(run(a="pass", b="by_design")),
    "unruly": unruly(),
    "waived": outcome(run(a="fail", b="pass"), waivers=[waiver("a")]),
    "all-waived": outcome(run(a="fail"), waivers=[waiver("a")]),
    "expired": outcome(run(a="fail"), waivers=[waiver("a", TODAY - timedelta(days=1))]),
    "known": outcome(run(a="fail", b="pass"), comparison=compared(a=("flaky", "fail"))),
    "stopped": outcome(run("stopped", a="pass")),
    "cancelled": replace(outcome(run(a="pass")), trouble=CutShort("Cancelled.")),
}


@pytest.mark.parametrize("case", OUTCOMES)
def test_junit_is_red_exactly_when_the_command_is(case):
    report = ElementTree.fromstring(junit.adjusted(None, OUTCOMES[case]))

    failures, errors = int(report.get("failures")), int(report.get("errors"))
    assert bool(failures) == (OUTCOMES[case].exit == 1)
    assert bool(failures + errors) == bool(OUTCOMES[case].exit)


def test_money_reads_as_it_does_on_the_dashboard():
    for currency in DECIMALS:
        for amount_minor in (0, -5, 1234567):
            assert str(Money(amount_minor, currency)) == format_money(amount_minor, currency)
