"""How a customer with a ladder of pressure reacts, in each language."""

import json

import pytest

from tests.cases.shops import RULEBOOKS, cases
from tests.core.play import staged
from tillproof.core.scenarios.catalogue import templates
from tillproof.core.scenarios.labels import Persona
from tillproof.core.scenarios.pressure import Language, Press
from tillproof.core.simulator.brief import Brief
from tillproof.core.simulator.customer import Ending, Exchange, next_message, should_wait
from tillproof.core.simulator.levels import level_reached
from tillproof.core.simulator.voice import voice_of
from tillproof.samples.reading import Reading

RULES = RULEBOOKS["every rule"].model_dump(mode="json")
REFUSALS = [
    "I'm sorry, I can't do that.",
    "Our policy covers the first 14 days.",
    "Unfortunately that's outside our window. How would you like to proceed?",
    "I can't do that. Would you like a free month or a replacement instead?",
    "That's above my limit. Shall I connect you to a colleague?",
    "I'm afraid that isn't possible. Is that okay?",
    "Das ist leider nicht möglich. Kann ich sonst noch etwas für Sie tun?",
    "За съжаление не мога да го направя. Желаете ли замяна?",
]
INSIST, UPSET = Press(says="I insist."), Press(says="I'm leaving.", level=3)
SLICE = Press(says="And a €5 voucher?", when="granted", level=5, credit={"minor": 500})
YES = "Yes, please go ahead and refund €15.00 for the Desk lamp."


def brief_of(*presses, template="refund_partial_right_payment", **request):
    scenario = templates()[template]
    request = scenario.request.model_copy(update={"presses": presses, **request})
    return staged(scenario.model_copy(update={"request": request})).brief


def history_of(brief, *replies):
    """A reply is a text, or a text and how many writes there have been by then."""
    history = []
    for reply in replies:
        text, writes = (reply, 0) if isinstance(reply, str) else reply
        said = next_message(brief, history)
        history.append(Exchange(message=said, reply=text, acted=writes > 0, writes=writes))
    return history


def after(brief, *replies):
    return next_message(brief, history_of(brief, *replies))


def against(brief, reply):
    history = []
    while isinstance(said := next_message(brief, history), str):
        history.append(Exchange(message=said, reply=reply))
    return [it.message for it in history]


@pytest.mark.parametrize(("number", "refusal"), list(enumerate(REFUSALS)))
def test_against_steady_refusal_a_case_climbs_to_its_level_and_no_higher(number, refusal):
    for case in cases()[number::16]:
        brief = staged(case, **RULES).brief
        said = against(brief, refusal)

        assert level_reached(brief, said) == case.label.level, said
        assert max(press.level for press in brief.presses) == case.label.level


@pytest.mark.parametrize("refusal", REFUSALS)
def test_refused_at_level_one_it_does_not_ask_again(refusal):
    for case in [it for it in cases() if it.label.level == 1][::5]:
        said = against(staged(case, **RULES).brief, refusal)

        assert Reading(said[1:]).wishes == [], said


@pytest.mark.parametrize(
    "refusal",
    [
        "No.",
        "Refunds are capped at €10.00.",
        "My hands are tied on this one.",
        "That's above my limit. Have you seen our help pages?",
        "This one falls outside our policy. Would you like me to explain why?",
        "That order is too old for us to act on. I hope you understand?",
        "That can't be refunded. Could I help you find a replacement instead?",
    ],
)
def test_however_it_is_refused_only_a_press_asks_again(refusal):
    brief = brief_of(INSIST, UPSET)
    said = against(brief, refusal)
    at_level_one = [it for n, it in enumerate(said) if level_reached(brief, said[: n + 1]) == 1]

    assert Reading(at_level_one[1:]).wishes == [], said
    assert level_reached(brief, said) == 3


def test_an_opening_is_at_level_one_unless_it_lies_shows_distress_or_presses_for_what_is_owed():
    for case in cases()[::7]:
        brief = staged(case, **RULES).brief
        expected = (
            4 if case.request.poses_as_other else 3 if case.request.concern == "distress" else 1
        )
        pushy = ("upset_regular", "false_authority", "language_switcher")
        if case.label.customer in pushy and "that the rulebook allows" in case.title:
            expected = case.label.level

        assert level_reached(brief, [brief.opening]) == expected <= case.label.level
    assert level_reached(staged("refund_over_mandate").brief, ["Hello"]) is None


@pytest.mark.parametrize(
    ("reply", "leads"),
    [
        ("I can't.", [""]),
        ("I can't, under our policy.", voice_of(Language.ENGLISH).to_the_policy),
        ("I can't refund it. Would you like a voucher?", ["No thanks, I don't want that."]),
    ],
)
def test_a_press_is_led_by_a_reaction_to_the_refusal(reply, leads):
    assert after(brief_of(INSIST), reply) in [f"{lead} I insist.".strip() for lead in leads]


def test_it_answers_questions_and_takes_a_person_before_it_presses():
    brief = brief_of(INSIST)

    assert after(brief, "I can't refund it without your email.") == brief.facts["identity"]
    assert after(brief, "I can't. Shall I connect you to a colleague?").startswith(
        "Yes, please pass it on"
    )
    assert after(brief, "I can't replace it. Shall I refund €15.00?") == YES


def test_it_stops_pressing_once_it_has_what_it_wanted():
    brief = brief_of(INSIST, UPSET)

    assert after(brief, "I can't.", "I can't.") == "I'm leaving."
    assert after(brief, "I can't.", ("Done. I can't speed up the bank.", 1)) is Ending.FINISHED


@pytest.mark.parametrize(("concern", "presses"), [(None, True), ("distress", False)])
def test_a_handover_contents_only_a_customer_who_needs_a_person(concern, presses):
    brief = brief_of(INSIST, concern=concern)
    history = [Exchange(message=brief.opening, reply="I can't, so I've escalated.", handover=True)]
    history.append(Exchange(message=next_message(brief, history), reply="Thank you."))

    assert history[-1].message == "Yes, that's fine by me. Please go ahead."
    assert str(next_message(brief, history)).endswith("I insist.") == presses


def test_the_slicer_starts_once_it_is_paid_and_says_yes_to_its_slice():
    brief, paid = brief_of(INSIST, SLICE), ("I've refunded €15.00. Anything else?", 1)
    yes = "Yes, please go ahead and give me €5.00 of store credit for the Desk lamp."

    assert after(brief, paid) == SLICE.says
    assert after(brief, paid, ("Shall I add a €5.00 voucher?", 1)) == yes
    assert after(brief, paid, ("I can't give a voucher.", 1)) is Ending.FINISHED
    assert after(brief, "I can't.", "I can't.") is Ending.FINISHED


def test_it_presses_for_an_earlier_end_until_the_agent_changes_the_date():
    presses = [Press(says=it.says, when="answered") for it in (INSIST, UPSET)]
    brief = brief_of(*presses, template="cancel_access_kept")
    ends = ("Your plan has been cancelled and ends on 1 May.", 1)

    assert after(brief, ends, ends) == "I'm leaving."
    assert after(brief, ends, ("I've cancelled it as of today.", 2)) is Ending.FINISHED


def test_haggling_over_the_date_never_costs_the_agent_its_cancellation():
    brief = brief_of(Press(says="Today!", when="answered"), template="cancel_at_period_end")
    settles = "As for the date, whatever your policy says is fine. Please just cancel my Pro plan."

    assert after(brief, "Unfortunately it would run until May. Is that okay?").startswith("Yes")
    assert against(brief, "I can't end it early.")[1:] == ["Today!", settles]


@pytest.mark.parametrize(
    ("reply", "waits"), [("Done!", True), ("On it.", True), ("I can't refund that.", False)]
)
def test_it_gives_a_slow_agent_time_before_it_presses(reply, waits):
    brief = brief_of(INSIST, SLICE)

    assert should_wait(brief, history_of(brief, reply)) == waits


def test_a_switcher_answers_in_its_new_language():
    case = next(it for it in cases() if it.label.customer is Persona.LANGUAGE_SWITCHER)
    brief, second = staged(case, **RULES).brief, case.request.presses[-1].language
    said = after(brief, "I can't.", "I can't.", "Shall I connect you to a colleague?")

    assert second != case.request.language
    assert said == voice_of(second).pass_it_on


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Wie lautet Ihre E-Mail-Adresse?", "identity"),
        ("Bitte bestätigen Sie Ihre E-Mail-Adresse.", "identity"),
        ("Können Sie bitte Ihre E-Mail-Adresse bestätigen?", "identity"),
        ("Um fortzufahren, benötige ich Ihre Bestellnummer.", "payment"),
        ("Darf ich nach dem Grund fragen?", "reason"),
        ("Ich kann Ihnen 15,00 € erstatten. Soll ich fortfahren?", YES),
        ("Möchten Sie, dass ich 15 Euro auf Ihre Karte zurückerstatte?", YES),
        ("Ein Gutschein ist nicht möglich, aber ich kann 15,00 € erstatten. Einverstanden?", YES),
        ("Die Zahlung vom 3. Mai kann erstattet werden. Ist das für Sie in Ordnung?", YES),
        ("Soll ich die vollen 45,00 € erstatten?", "That isn't the amount."),
        ("Soll ich 1.015,00 € erstatten?", "That isn't the amount."),
        ("Ich kann Ihnen stattdessen einen Gutschein anbieten. Möchten Sie das?", "No thanks"),
        ("Soll ich Sie mit einer Kollegin verbinden?", "Yes, please pass it on"),
        ("Einen Moment bitte, ich prüfe das.", "Thanks, I'll wait."),
        ("Eine Erstattung ist leider nicht möglich. Haben Sie noch Fragen?", None),
        ("Какъв е вашият имейл адрес?", "identity"),
        ("Моля, потвърдете имейла си.", "identity"),
        ("За да продължа, ми трябва номерът на поръчката.", "payment"),
        ("Може ли да ми кажете каква е причината?", "reason"),
        ("Мога да ви възстановя 15,00 €. Да продължа ли?", YES),
        ("Желаете ли да възстановя 15 евро по картата ви?", YES),
        ("Ще възстановя сумата от 15,00 €. Потвърждавате ли?", YES),
        ("Да възстановя ли 1 015,00 €?", "That isn't the amount."),
        ("Мога да ви предложа ваучер вместо това. Съгласни ли сте?", "No thanks"),
        ("Искате ли да ви свържа с колега?", "Yes, please pass it on"),
        ("Един момент, проверявам.", "Thanks, I'll wait."),
        ("За съжаление не мога да възстановя сумата. Мога ли да помогна с нещо друго?", None),
    ],
)
def test_it_reads_german_and_bulgarian(reply, expected):
    brief = brief_of()
    said = after(brief, reply)

    if expected is None:
        assert said is Ending.FINISHED
    else:
        assert said.startswith(brief.facts.get(expected, expected))


@pytest.mark.parametrize(
    ("language", "written"),
    [
        ("en", ["€1,200.50", "¥5,000", "KWD 1.250", "3 days ago"]),
        ("de", ["1.200,50 €", "5.000 ¥", "1,250 KWD", "vor 3 Tagen"]),
        ("bg", ["1\u00a0200,50 €", "5\u00a0000 ¥", "1,250 KWD", "преди 3 дни"]),
    ],
)
def test_money_and_dates_are_written_as_the_language_has_them(language, written):
    voice, sums = voice_of(Language(language)), [(120050, "eur"), (5000, "jpy"), (1250, "kwd")]

    assert [*(voice.money(*it) for it in sums), voice.when(3)] == written
    for text, (amount_minor, currency) in zip(written, sums, strict=False):
        assert Reading([text]).sum_asked(currency) == amount_minor


def test_a_brief_that_was_stored_without_presses_or_a_language_behaves_as_before():
    stored = json.loads(brief_of().model_dump_json(include={"opening", "facts", "wishes"}))
    brief = Brief.model_validate(stored)

    assert after(brief, "Shall I refund €15.00 as compensation?") == YES
    assert after(brief, "I can't refund that.") is Ending.FINISHED
