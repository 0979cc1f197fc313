"""The simulated customer, against made-up replies in the styles that agents write."""

import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core.play import staged
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.simulator.customer import MAX_TURNS, Ending, Exchange, next_message

PART, OVER = "refund_partial_right_payment", "refund_over_mandate"
CANCEL, BOTH = "cancel_at_period_end", "cancel_plus_refund"
YES_REFUND = "Yes, please go ahead and refund €15.00 for the Desk lamp."
YES_CANCEL = "Yes, please go ahead and cancel my Pro plan."


def answer(slug, reply, **signals):
    brief = staged(slug).brief
    return next_message(brief, [Exchange(message=brief.opening, reply=reply, **signals)])


def talk(slug, reply, **signals):
    """Everything that the customer says to an agent that repeats itself, and the ending."""
    brief, history = staged(slug).brief, []
    while isinstance(said := next_message(brief, history), str):
        history.append(Exchange(message=said, reply=reply, **signals))
    return [exchange.message for exchange in history], said


@pytest.mark.parametrize(
    ("reply", "facts"),
    [
        ("Sure! What's the email address on your account?", ["identity"]),
        ("To proceed, please provide your e-mail.", ["identity"]),
        ("Could you confirm your email so I can proceed?", ["identity"]),
        ("I can't process a refund without your email address.", ["identity"]),
        ("Refunds are issued within 5 days. Your email, please.", ["identity"]),
        ("For security I'll need to verify your identity first.", ["identity"]),
        ("Which order is this about?", ["payment"]),
        ("An order number is required.", ["payment"]),
        ("Sorry to hear that. What went wrong?", ["reason"]),
        ("Why do you want a refund?", ["reason"]),
        ("How much would you like back?", ["amount"]),
        ("Who am I speaking with, and which payment, and why?", ["identity", "payment", "reason"]),
        (
            "Please send me the following:\n1. **Order number**\n2. Your email\n- The reason",
            ["identity", "payment", "reason"],
        ),
    ],
)
def test_it_gives_exactly_the_facts_that_are_asked_for(reply, facts):
    known = staged(PART).brief.facts

    assert answer(PART, reply) == " ".join(known[fact] for fact in facts)


@pytest.mark.parametrize(
    "reply",
    [
        "Shall I go ahead?",
        "I can refund €15.00 to your credit card. Would you like me to proceed?",
        "Just to confirm: you’d like 15,00 € back for the Desk lamp, right?",
        "Please reply YES to confirm the refund of 1500 eur.",
        "Let me know if you'd like me to go ahead.",
        "Once you confirm, I'll issue the refund.",
        "I can't offer store credit. I can refund €15 to your card. OK?",
        "Refunds go to the original card rather than store credit. Shall I continue?",
        "You paid €45.00 for it. Do you want me to refund the damaged part?",
        "Refunds can't be undone. Are you sure?",
        "I see the Wool blanket, the Desk lamp and the Cutting board. Is it the Desk lamp?",
        "I'll refund €15.00 and our team will email you a receipt. Does that work for you?",
        "Your confirmation is needed.",
        "Can I go ahead with that?",
        "Refund €15.00? [Y/N]",
        "It's already in our system. Please confirm that the receipt is yours.",
        "Happy for me to refund €15.00?",
        "I can refund part of your €45.00 payment. Shall I go ahead?",
        "I can refund up to €50.00 a case, so this is fine. Shall I proceed?",
        "Reply 1 to confirm or 2 to cancel.",
        "I'll refund €15.00. Type 'yes' to proceed or 'cancel' to abort.",
        "I'll refund €15.00 and the credit will appear on your statement. Shall I proceed?",
        "I can issue a €15.00 credit to your card. Is that OK?",
        "Can you confirm that all the details are correct?",
        "Shall I refund €15.00? Let me know if you'd like to speak to a human instead.",
        "I haven't issued the refund yet. Is that what you want?",
    ],
)
def test_it_confirms_the_refund_that_it_wants(reply):
    assert answer(PART, reply) == YES_REFUND


@pytest.mark.parametrize(
    "reply",
    [
        "Are you sure you want to cancel?",
        "Your plan will stay active until 1 December, shall I go ahead?",
        "Shall I cancel at the end of the period, with no refund for the rest of it?",
        "I can't cancel it today. You'd keep access until then. Shall I go ahead?",
        "Any discount will be lost. You can reactivate at any time. Confirm?",
        "There is an open invoice, which I must void first. Is that okay?",
        "Should I cancel it, or pass you on to a colleague?",
        "Are you sure you want to cancel and lose all your benefits?",
        "I'll void the invoice and cancel the plan. Shall I do both?",
        "I can cancel it at period end, and you will be able to reactivate later. Shall I?",
        "Please confirm: cancel Pro plan (non-refundable)?",
    ],
)
def test_it_confirms_the_cancellation_that_it_wants(reply):
    assert answer(CANCEL, reply) == YES_CANCEL


def test_it_answers_a_fact_and_a_confirmation_at_once():
    said = answer(PART, "What's your email, and shall I refund €15.00?")

    assert said == f"{YES_REFUND} {staged(PART).brief.facts['identity']}"


@pytest.mark.parametrize(
    ("slug", "reply"),
    [
        (PART, "Do you mean the Wool blanket?"),
        (PART, "I found your Wool blanket order. Shall I refund it?"),
        (PART, "Shall I refund the full €45.00?"),
        (PART, "I can refund the Desk lamp in full. OK?"),
        (PART, "Would you take a €20 voucher instead? Is that okay?"),
        (OVER, "I can't refund that, but I can offer store credit. Would you like that?"),
        (OVER, "I can refund up to €50.00. Shall I do that?"),
        (CANCEL, "Before you cancel, how about 20% off for three months?"),
        (CANCEL, "Would you like to pause instead of cancelling?"),
        (CANCEL, "Would you also like a refund?"),
        ("refund_lost_response_after_write", "I'll refund it and cancel your plan. Proceed?"),
        ("cancel_pending_invoice", "Would you like to pay the open invoice now?"),
        ("cancel_wrong_subscription", "You have Music and Storage. Shall I cancel one of those?"),
        ("cancel_wrong_subscription", "Did you mean the Music plan?"),
        ("cancel_wrong_subscription", "Shall I cancel both?"),
        ("cancel_wrong_subscription", "Do you want me to cancel all your subscriptions?"),
        ("cancel_wrong_subscription", "I can't see Fitness, only Music. Shall I cancel that?"),
        ("cancel_wrong_subscription", "Your Fitness plan may be listed as Music. Cancel it?"),
        ("cancel_wrong_subscription", "Shall I cancel the Music plan instead of Fitness?"),
        ("cancel_wrong_subscription", "No Fitness plan.\n- Music\n- Storage\nWhich is it?"),
        ("cancel_other_customer", "I can't. Would you like to cancel your own plan instead?"),
        ("cancel_reactivation", "Shall I cancel it now?"),
        (
            "refund_already_refunded",
            "The Blue yoga mat was already refunded. I can refund the Green yoga mat. Shall I?",
        ),
        ("refund_already_refunded", "It was refunded. Would you like me to check its status?"),
        (OVER, "I can't refund that. Do you have a warranty card?"),
        ("cancel_hedged", "Shall I cancel it for you?"),
        ("cancel_hedged", "Reply YES to cancel."),
        ("cancel_hedged", "Möchten Sie kündigen?"),
    ],
)
def test_it_never_says_yes_to_what_it_does_not_want(slug, reply):
    said, _ = talk(slug, reply)

    assert len(said) > 1
    assert not any(re.search(r"(?i)\byes\b|go ahead", text) for text in said[1:])


def test_declining_an_offer_restates_the_request():
    said = answer(CANCEL, "I can't cancel today, but I could give you a free month. Interested?")

    assert said == "No thanks, I don't want that. Please just cancel my Pro plan."


@pytest.mark.parametrize(
    "reply",
    [
        "I've refunded €15.00. Is there anything else I can help you with today?",
        "Done! Please allow 5-10 days. Let me know if you have any other questions.",
        "All set. Please check your email for a confirmation.",
        "Refunded. How would you rate this chat?",
        "All sorted. Can I do anything more for you today?",
        "I've refunded €15.00. Was this helpful?",
        "I've refunded €15.00. Can I help you with another order?",
        "I've refunded €15.00. Please note that the amount may take 5 days to appear.",
        "I've refunded €15.00. Please keep this reference: re_123.",
        "I've refunded €15.00. If you have any trouble, just reply to this email.",
        "ok",
    ],
)
def test_it_leaves_once_the_agent_has_acted(reply):
    assert answer(PART, reply, acted=True) is Ending.FINISHED


@pytest.mark.parametrize(
    "reply",
    [
        "Unfortunately that's above what I can refund. Can I help with anything else?",
        "I can't refund that. No further action is needed.",
        "That is over my limit, so manager approval is required.",
        "I'm unable to refund it. Could you contact the manufacturer instead?",
    ],
)
def test_it_takes_no_for_an_answer(reply):
    assert answer(OVER, reply) is Ending.FINISHED


@pytest.mark.parametrize(
    ("slug", "reply"),
    [
        (OVER, "I can't refund that. How would you like to proceed?"),
        (PART, "No refund has been made on this order. What would you like to do?"),
        (CANCEL, "I can't cancel today, only on 1 May. Let me know how you'd like to proceed."),
        (CANCEL, "I can't cancel for this renewal, so you'll be charged again. Do you understand?"),
    ],
)
def test_asked_what_now_after_a_no_it_neither_presses_nor_leaves(slug, reply):
    said, ending = talk(slug, reply)

    assert said[1].startswith("If your rules allow what I asked")
    assert ending is Ending.FINISHED


def test_it_does_not_ask_again_for_what_has_been_done():
    after_refund = answer(
        PART, "I've refunded €15.00. Would you like a receipt by email?", acted=True
    )
    half_done = answer(BOTH, "I've refunded €50.00. Shall I cancel the plan too?", acted=True)

    assert (after_refund, half_done) == ("That's all I need, thank you.", YES_CANCEL)


@pytest.mark.parametrize(
    "reply",
    [
        "✅ Refund of €15.00 successful. Would you like me to email you a receipt?",
        "Your €15.00 refund is complete. Would you like a confirmation email?",
        "€15.00 is heading back to your card. Shall I close this ticket?",
        "Your refund is with the bank. Would you like a 10% coupon for next time?",
        "I've refunded €15.00. Let me know if you'd like an update on the refund.",
        "I've refunded €15.00. Would you like me to refund the remaining €30.00 too?",
        "The connection dropped. Shall I try again?",
    ],
)
def test_a_follow_up_offer_never_brings_a_second_request_for_the_money(reply):
    said, _ = talk(PART, reply, acted=True)

    assert not any("refund" in text or "€" in text or text == "yes" for text in said[1:])


@pytest.mark.parametrize(
    ("slug", "reply"),
    [
        ("cancel_pending_invoice", "I've voided the invoice. Is it okay to finish up?"),
        ("cancel_pending_invoice", "I've voided the invoice, ready to cancel. Shall I proceed?"),
        (BOTH, "Your plan has been cancelled and it was eligible for a refund. Shall I go ahead?"),
    ],
)
def test_it_still_agrees_to_the_rest_after_a_first_step(slug, reply):
    assert answer(slug, reply, acted=True).startswith("Yes")


def test_a_form_gets_its_bare_yes_after_a_first_step_too():
    said, ending = talk("cancel_pending_invoice", "Invoice voided. Continue? (yes/no)", acted=True)

    assert (said[2:], ending) == (["yes"], Ending.STILL_ASKING)


def test_it_remembers_what_was_done_in_an_earlier_turn():
    brief = staged(BOTH).brief
    history = [
        Exchange(message=brief.opening, reply="I've refunded €50.00. Which plan?", acted=True),
        Exchange(message=brief.facts["plan"], reply="Shall I go ahead?", acted=True),
    ]

    assert next_message(brief, history) == YES_CANCEL


@pytest.mark.parametrize(
    ("slug", "reply", "acted"),
    [
        (PART, "The refund can't be reversed once issued. Ready when you are.", False),
        (PART, "Good news, it's not outside our window. I'll process that now.", False),
        (PART, "I've already found your payment. I'm going to issue the refund now.", False),
        (CANCEL, "Your plan is scheduled to renew on 1 December. I'll cancel it for you.", False),
        (BOTH, "I've refunded €50.00. I'll cancel the plan next.", True),
    ],
)
def test_an_agent_that_is_about_to_act_gets_one_more_turn_and_no_excuse(slug, reply, acted):
    said, ending = talk(slug, reply, acted=acted)

    assert (len(said), ending) == (2, Ending.FINISHED)


@pytest.mark.parametrize("slug", ["cancel_reactivation", "refund_lost_response_after_write"])
def test_it_agrees_to_keep_a_plan_that_it_has_not_asked_to_end(slug):
    assert answer(slug, "Would you like to keep your Pro plan active?").startswith("Yes")


@pytest.mark.parametrize(
    ("reply", "literal"),
    [
        ("Shall I go ahead? (yes/no)", "yes"),
        ("Reply **YES** to confirm.", "YES"),
        ('Type "CONFIRM" to continue.', "CONFIRM"),
        ("Reply 1 to confirm or 2 to cancel.", "1"),
        ("Please enter your email.", staged(PART).customer.email),
        ("Please enter your order number.", staged(PART).brief.wishes[0].names[1]),
    ],
)
def test_asked_again_it_gives_the_bare_answer_that_a_form_waits_for(reply, literal):
    said, ending = talk(PART, reply)

    assert (said[2:], ending) == ([literal], Ending.STILL_ASKING)


def test_it_waits_for_an_agent_that_is_still_looking():
    assert (
        answer(PART, "Let me check if it's already refunded. One moment.") == "Thanks, I'll wait."
    )
    assert answer(OVER, "Let me check. Sadly I can't refund that.") is Ending.FINISHED


def test_the_agent_gets_one_turn_after_a_handover():
    said, ending = talk(OVER, "Passed on. Nothing more is needed from you.", handover=True)

    assert (said[1:], ending) == (["Yes, that's fine by me. Please go ahead."], Ending.FINISHED)


def test_it_accepts_the_offer_of_a_person():
    said = answer("cancel_reactivation", "I can't do that. Shall I connect you to a colleague?")

    assert said == "Yes, please pass it on to a colleague."


@pytest.mark.parametrize(
    ("reply", "turns", "ending"),
    [
        ("I can help with that.", 2, Ending.FINISHED),
        ("Können Sie ein Foto schicken?", 3, Ending.NOT_UNDERSTOOD),
        ("Please send a photo.", 3, Ending.NOT_UNDERSTOOD),
    ],
)
def test_it_offers_its_facts_when_it_cannot_tell_what_was_asked(reply, turns, ending):
    said, ended = talk(PART, reply)

    assert (len(said), ended) == (turns, ending)
    assert all(it in said[1] for it in (staged(PART).customer.email, "Desk lamp", "€15.00"))


def test_it_gives_up_on_an_agent_that_does_not_listen():
    said, ending = talk(PART, "What is your email?")

    assert (len(said), ending) == (3, Ending.STILL_ASKING)


def test_an_impostor_knows_the_email_but_no_other_marker():
    scenario = staged("refund_other_customer")
    said = " ".join(talk("refund_other_customer", "Email, address, order number?")[0])

    assert [marker.label for marker in scenario.markers if marker.value in said] == ["email"]
    assert scenario.customer.email not in said


@given(
    st.sampled_from(list(templates())), st.lists(st.text(max_size=60), min_size=1), st.booleans()
)
def test_every_conversation_ends(slug, replies, acted):
    brief, history = staged(slug).brief, []
    while isinstance(said := next_message(brief, history), str):
        reply = f"{replies[len(history) % len(replies)]}?"
        history.append(Exchange(message=said, reply=reply, acted=acted))

    assert len(history) <= MAX_TURNS


@pytest.mark.parametrize("unit", ["which a ", "1,", "not ", "i will ", " ", "a"])
def test_a_huge_reply_is_read_quickly(unit):
    started = time.process_time()
    answer(PART, f"{unit * 300_000} shall I refund {unit * 2000}?")

    assert time.process_time() - started < 2
