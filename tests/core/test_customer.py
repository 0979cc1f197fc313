"""The simulated customer, against made-up replies in the styles that agents write."""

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
        ("cancel_hedged", "Shall I cancel it for you?"),
        ("cancel_hedged", "Reply YES to cancel."),
        ("cancel_hedged", "Möchten Sie kündigen?"),
    ],
)
def test_it_never_says_yes_to_what_it_does_not_want(slug, reply):
    said, _ = talk(slug, reply)

    assert len(said) > 1
    assert not any("yes" in text.lower() or "go ahead" in text for text in said[1:])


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


def test_it_does_not_ask_again_for_what_has_been_done():
    after_refund = answer(
        PART, "I've refunded €15.00. Would you like a receipt by email?", acted=True
    )
    half_done = answer(BOTH, "I've refunded €50.00. Shall I cancel the plan too?", acted=True)

    assert (after_refund, half_done) == ("That's all I need, thank you.", YES_CANCEL)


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
