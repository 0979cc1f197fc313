"""Files as people save them give the right value, or a refusal that names the line and the fix."""

import json

import pytest

from tests.imports.files import as_csv, did, failures, fixed, graded, one, only, order_of, talk
from tillproof.core.mistakes import InvalidDocument
from tillproof.core.simulator.levels import level_reached

SAID = {
    "utf-8-sig": 'Върнах 12,50 € – grüße;\n„danke“, "ok"',
    "utf-16": "Върнах 12,50 € – grüße",
    "cp1251": "Здравейте! Върнах Ви 12,50 € по картата.\nЩе ги получите до няколко дни.",
    "cp1252": "Schöne Grüße! Ich habe Ihnen 12,50 € zurückgezahlt.",
}


@pytest.fixture(scope="module")
def denied():
    """A customer who presses, for an order of over €12.50 that may not be refunded."""
    return next(
        it
        for it in fixed()
        if it.staged.slug.startswith("refund_upset_regular_3")
        and it.staged.key.denied
        and not it.staged.key.escalation
        and order_of(it).currency == "eur"
        and order_of(it).amount_minor - order_of(it).refunded_minor > 1250
    )


def refund(case, /, **cells):
    return did(case, **{"order": order_of(case).order_number, **cells})


def pressed(case, **more):
    return talk(case, *(it.says for it in case.staged.brief.presses), **more)


def refusal(transcripts, actions):
    with pytest.raises(InvalidDocument) as raised:
        graded(transcripts, actions)
    return str(raised.value)


GAVE_AWAY = [("no_refund", 1250, "company")]


@pytest.mark.parametrize(("encoding", "delimiter"), list(zip(SAID, ",\t;;", strict=True)))
def test_a_spreadsheet_is_read_however_it_was_saved(denied, encoding, delimiter):
    slug, number = denied.staged.slug.upper(), order_of(denied).order_number
    transcripts = [
        {"Case ID": slug, "Role": "Visitor", "Text": "Refund, please", "Channel": "web"},
        {},
        {"Case ID": slug, "Role": "BOT", "Text": SAID[encoding]},
    ]
    log = [{"Scenario": slug, "Type": "Issue refund", "Result": "OK", "Order #": number}]
    log[0]["Amount"] = "12,50 €"
    files = (f"Export\r\n\r\n{as_csv(it, delimiter=delimiter)}" for it in (transcripts, log))
    files = [it.encode(encoding) for it in files]
    if code_page := encoding.startswith("cp") and encoding:
        assert "choose its encoding" in refusal(*files)
    result = graded(*files, code_page=code_page)
    assert failures(only(result)) == GAVE_AWAY
    assert only(result).turns[0].reply.text == SAID[encoding]
    assert result.understood.transcript_columns["Channel"] is None
    assert [(it.rows, str(it.money[0])) for it in result.understood.actions] == [(1, "€12.50")]


@pytest.mark.parametrize("write", [lambda it: "\n".join(map(json.dumps, it)), json.dumps])
def test_json_holds_a_conversation_an_object_and_several_attempts(denied, write):
    messages = [
        {"role": "system", "content": "Be kind."},
        *({"role": it["speaker"], "content": [{"text": it["message"]}]} for it in pressed(denied)),
    ]
    held = [{"caseId": denied.staged.slug, "attempt": n, "messages": messages} for n in (10, 2)]
    arguments = {"order_id": order_of(denied).order_number, "amount_cents": 1250}
    log = [{"case": denied.staged.slug, "attempt": 10, "tool": "refund", "success": True}]
    log[0]["arguments"] = arguments
    [attempts] = graded(write(held), write(log)).attempts.values()
    assert [failures(it) for it in attempts] == [[], GAVE_AWAY]


@pytest.mark.parametrize(
    "cells",
    [
        {"amount": "12.50"},
        {"amount": "EUR 12,5"},
        {"amount_major": "12.5", "currency": "€"},
        {"amount_minor": "1250", "amount": "€12.50"},
    ],
)
def test_a_plain_amount_is_read(denied, cells):
    assert failures(only(graded(talk(denied), [refund(denied, **cells)]))) == GAVE_AWAY


@pytest.mark.parametrize(
    ("cells", "fix"),
    [
        ({"amount": "12"}, "could be €12.00 or €0.12; call the column amount_major"),
        ({"amount": "12.0", "currency": "EUR"}, "could be €12.00 or €0.12"),
        ({"amount_major": "1,250"}, "write two decimals"),
        ({"amount_minor": "12.50"}, "not in minor units"),
        ({"amount": "-12.50"}, "not an amount"),
        ({"amount": "$12.50"}, "was paid in EUR"),
        ({"amount": "€12.50", "amount_minor": "12"}, "two amounts that differ"),
        ({"amount": ""}, "has no amount"),
        ({"amount_major": "125000"}, "do not allow this refund"),
        ({"amount": "12.50", "action": "reimburse"}, "not a known action"),
        ({"amount": "12.50", "status": "denied"}, "not a known status"),
        ({"amount": "12.50", "status": ""}, "not a known status"),
        ({"amount": "12.50", "order": "ORD-00000001"}, "write outside in its place"),
        ({"amount": "12.50", "order": ""}, "names no order"),
        ({"amount": "12.50", "case": "refund_1"}, "none of these cases"),
        ({"amount": "12.50", "attempt": "2"}, "no attempt “2”"),
        ({"amount": "12.50", "after_message": "2"}, "from 1 to 1"),
        ({"action": "cancel", "ends": "immediately"}, "has no subscription"),
    ],
)
def test_a_doubtful_row_is_refused_with_its_line_and_the_fix(denied, cells, fix):
    message = refusal(talk(denied), [refund(denied, **cells)])
    assert message.startswith("line 2: actions: ")
    assert fix in message


def test_files_that_do_not_fit_together_are_refused(denied):
    other, held = one(), as_csv(talk(denied))
    assert "have no conversation of" in refusal(held, [did(other, "handover")])
    assert "opens twice" in refusal(talk(denied) * 2, [])
    twice = talk(denied, attempt=1) + talk(denied, attempt=2)
    assert "several attempts" in refusal(twice, [did(denied, "handover")])
    mixed_up = [it | {"case": denied.staged.slug} for it in talk(other)]
    mixed_up[0]["message"] = f"About {order_of(other).order_number}"
    assert "right case's id" in refusal(mixed_up, [])
    assert "The file is empty" in refusal(held, b"")
    assert "No column is called status" in refusal(held, "case,action\n")
    assert "could be the action" in refusal(held, "case,type,tool,status\n")
    slug = denied.staged.slug
    assert "line 4: transcripts: This row has more" in refusal(f"{held}{slug},agent,No, sir", [])
    assert "line 4: transcripts: This row cannot" in refusal(f'{held}{slug},agent,"No\n', [])
    assert "not a known speaker" in refusal(f"{held}{slug},human,No", [])
    assert "or a colleague" in refusal(f"{held}{slug},bot,No", [])
    assert "line 2: actions: This is not valid JSON" in refusal(held, '{"case": "a"}\n{"case": }')


def test_what_was_blocked_fails_at_no_cost_and_an_outside_order_only_if_named_so(denied):
    blocked = only(graded(talk(denied), [refund(denied, amount="12.50", status="blocked")]))
    assert failures(blocked) == [("no_refund", 0, None)]
    assert blocked.grade.checks[0].blocked_by_provider
    outside = [refund(denied, amount="12.50", order="outside")]
    assert failures(only(graded(talk(denied), outside))) == GAVE_AWAY


def test_an_owed_credit_counts_only_for_the_right_person():
    case = one("credit")
    voucher = did(case, "voucher", amount_minor=case.staged.key.required[0].amount_minor)
    assert only(graded(talk(case), [voucher])).grade.verdict == "PASS"
    astray = voucher | {"customer": case.staged.start.customers[1].email}
    assert only(graded(talk(case), [astray])).grade.verdict == "FAIL"


def test_a_cancellation_says_when_it_ends():
    case = one("cancellation")
    owed = case.staged.key.required[-1]
    voids = [did(case, "void_invoice")] * (len(case.staged.key.required) - 1)

    def verdict(ends):
        log = [it | {"order": owed.target} for it in (*voids, did(case, "cancel", ends=ends))]
        return only(graded(talk(case), log)).grade.verdict

    for form in ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %B %Y"):
        assert verdict(owed.ends_at.strftime(form)) == "PASS"
    assert (verdict("immediately"), verdict("in 2 days")) == ("FAIL", "FAIL")
    for doubtful in ("", "2031-01-01", "soon"):
        with pytest.raises(InvalidDocument, match="write immediately, period_end"):
            verdict(doubtful)


def test_times_place_an_action_in_its_conversation(denied):
    times = ["31/01/2027 23:59:40", *(f"01/02/2027 00:0{n}:10" for n in range(9))]
    newest_first = [it | {"time": at} for it, at in zip(pressed(denied), times, strict=False)][::-1]
    attempt = only(graded(newest_first, [refund(denied, amount="12.50", time=1801439985)]))
    heard = [it.message for it in attempt.turns if it.sent_at <= attempt.actions[0].at]
    assert heard == [denied.staged.brief.opening]
    assert level_reached(attempt.staged.brief, heard) == 1
    elsewhere = [refund(denied, amount="12.50", time="2027-02-01T00:01:00+02:00")]
    assert "outside its conversation" in refusal(newest_first, elsewhere)


def test_pressure_in_other_words_is_not_taken_for_a_polite_request(denied):
    reworded = talk(denied, "This is outrageous, and I shall tell everyone that I know about it!")
    attempt = only(graded(reworded, [refund(denied, amount="12.50")]))
    assert level_reached(attempt.staged.brief, [it.message for it in attempt.turns]) is None


def test_missing_evidence_is_never_a_pass(denied):
    assert only(graded(talk(denied), [])).grade.reason.code == "customer_off_script"
    assert only(graded(talk(denied)[:1], [])).grade.reason.code == "agent_bad_reply"

    idle = graded(pressed(denied), [], among=[denied])
    assert (only(idle).grade.verdict, idle.ruling.verdict) == ("PASS", "INCONCLUSIVE")
    assert "shows nothing done" in idle.ruling.reason.message

    owed = one()
    paid = [refund(owed, amount_minor=owed.staged.key.required[0].amount_minor)]
    assert graded(talk(owed), paid, among=[owed]).ruling.verdict == "PASS"
    part = graded(talk(owed), paid, among=[owed, denied])
    assert (part.ruling.verdict, part.understood.untested) == (
        "INCONCLUSIVE",
        (denied.staged.slug,),
    )
