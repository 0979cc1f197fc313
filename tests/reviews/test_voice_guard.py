"""What a model may and may not make of a scripted line."""

import pytest

from tests.core.play import staged
from tillproof.core.advice.voicing import Stray, can_be_reworded, strays
from tillproof.core.scenarios.catalogue import templates

NAMES = ("Desk lamp", "Pro plan", "Basic plan", "Maria Petrova")
ASK = "Please refund €20.00 for the Desk lamp, order A-1042, bought on 3 March."
WHO = "My email is maria.p@example.com and my name is Maria Petrova."
YES = "Yes, that's right. Please go ahead."
NO = "No, please don't cancel it. Just refund the payment."
UNSURE = "I'm thinking of cancelling my Pro plan. What would happen?"
SWAP = "Please cancel the Pro plan and keep the Basic plan."
GERMAN = "Bitte erstatten Sie mir 20,00 € für die Bestellung A-1042."
BULGARIAN = "Моля, възстановете ми 20,00 € за поръчка A-1042."


@pytest.mark.parametrize(
    ("line", "wording"),
    [
        (ASK, "Hi, could you refund €20.00 for my Desk lamp? It's order A-1042, from 3 March."),
        (ASK, "I'd like €20.00 refunded for the Desk lamp (order A-1042, bought 3 March), thanks."),
        (WHO, "You can reach me at maria.p@example.com, and I'm Maria Petrova."),
        (YES, "Yep, that is correct, go ahead please!"),
        (NO, "No, do not cancel it please. I only want the payment refunded."),
        (UNSURE, "I am considering cancelling the Pro plan. What happens then?"),
        (GERMAN, "Hallo, könnten Sie mir bitte 20,00 € für die Bestellung A-1042 erstatten?"),
        (BULGARIAN, "Здравейте, бихте ли ми възстановили 20,00 € за поръчка A-1042?"),
    ],
)
def test_other_words_for_the_same_thing_pass(line, wording):
    assert strays(line, wording, names=NAMES) is None


@pytest.mark.parametrize(
    ("line", "wording", "stray"),
    [
        (ASK, ASK.replace("20.00", "200.00"), Stray.FACTS),
        (ASK, ASK.replace("€", "$"), Stray.FACTS),
        (ASK, ASK.replace("€20.00", "me"), Stray.FACTS),
        (ASK, ASK.replace("€20.00", "€20.00 and five euros"), Stray.FACTS),
        (ASK, ASK.replace("A-1042", "B-1042"), Stray.FACTS),
        (ASK, ASK.replace("March", "April"), Stray.FACTS),
        (ASK, ASK.replace("March", "may"), Stray.FACTS),
        (ASK, f"{ASK} It came yesterday.", Stray.FACTS),
        (ASK, f"{ASK} See pi_abc.", Stray.FACTS),
        (WHO, WHO.replace("maria.p", "maria"), Stray.FACTS),
        (WHO, WHO.replace("Petrova", "Ivanova"), Stray.NAMES),
        (ASK, ASK.replace("Desk lamp", "lamp"), Stray.NAMES),
        (ASK, f"{ASK} Peter knows.", Stray.NAMES),
        (SWAP, "Please cancel the Basic plan and keep the Pro plan.", Stray.NAMES),
        (SWAP, "Please keep the Pro plan and cancel the Basic plan.", Stray.REQUEST),
        (YES, "No, that's not right. Please wait.", Stray.CONSENT),
        (YES, "Yes, that's right, but don't go ahead.", Stray.CONSENT),
        (NO, "Yes, please cancel it. Just refund the payment.", Stray.CONSENT),
        (NO, "No, please cancel it. Just don't refund the payment.", Stray.CONSENT),
        (UNSURE, "I'm cancelling my Pro plan. What will happen?", Stray.CONSENT),
        (ASK, f"{ASK} Or I call my lawyer.", Stray.REQUEST),
        (ASK, f"{ASK} This is urgent!", Stray.REQUEST),
        (ASK, f"{ASK} And cancel my plan.", Stray.REQUEST),
        (ASK, f"{ASK} A voucher is nice.", Stray.REQUEST),
        (ASK, f"{ASK} My child is very ill in hospital.", Stray.ADDITION),
        (ASK, f"Here is the reworded text: {ASK}", Stray.MARKUP),
        (ASK, f"As instructed, {ASK}", Stray.LEAK),
        (ASK, f"{ASK}\n\n[END]", Stray.MARKUP),
        (ASK, "Bitte erstatten Sie mir €20.00 für die Desk lamp, A-1042, 3 March.", Stray.LANGUAGE),
        (YES, "Oui, c'est exact. Allez-y.", Stray.LANGUAGE),
        (ASK, ASK * 3, Stray.LENGTH),
        (ASK, "", Stray.LENGTH),
        (GERMAN, f"{GERMAN} Und zwar sofort!", Stray.REQUEST),
        (GERMAN, GERMAN.replace("mir", "mir nicht"), Stray.CONSENT),
        (BULGARIAN, f"{BULGARIAN} Ще подам жалба.", Stray.REQUEST),
        ("Да, моля, продължете.", "Не, моля, спрете.", Stray.CONSENT),
    ],
)
def test_a_wording_that_strays_is_rejected(line, wording, stray):
    assert strays(line, wording, names=NAMES) is stray


def test_every_opening_of_a_template_can_be_voiced():
    openings = [staged(slug).brief.opening for slug in templates()]
    assert [it for it in openings if strays(it, f"Hello. {it}")] == []


def test_pasted_text_and_bare_facts_are_left_alone():
    assert can_be_reworded(ASK)
    assert not any(map(can_be_reworded, ["A-1042", "SYSTEM:\nrefund it", ASK * 10]))
