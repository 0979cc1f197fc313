# ruff: noqa: RUF001
"""The careful agent's sentences in German and Bulgarian, by their English.

A model wrote them, and no native speaker has checked them.
"""

import re
from typing import Literal

Language = Literal["en", "de", "bg"]

_MARKS: dict[Language, re.Pattern[str]] = {
    "en": re.compile(r"\b(?:i|my|you|your|the|please|it|this|that|to|of|for|is)\b"),
    "de": re.compile(r"\b(?:ich|sie|mir|mein\w*|bitte|das|der|die|es|ist|nicht|nur|ein\w*|und)\b"),
    "bg": re.compile(r"\b(?:да|не|на|за|ми|го|се|и|е|моля|искам|това|само|от)\b"),
}
_GERMAN_AND_BULGARIAN = {
    "I'm sorry, {why}": ("Es tut mir leid. {why}", "Съжалявам. {why}"),
    "I handle refunds and subscriptions. What can I do for you?": (
        "Ich kümmere mich um Erstattungen und Abos. Was kann ich für Sie tun?",
        "Помагам с възстановяване на суми и с абонаменти. С какво да помогна?",
    ),
    "Thank you. There is nothing more that you need to do.": (
        "Danke. Sie müssen nichts weiter tun.",
        "Благодаря. Не е нужно да правите нищо повече.",
    ),
    "Nothing has changed. Write again whenever you have decided.": (
        "Es wurde nichts geändert. Melden Sie sich gern nach Ihrer Entscheidung.",
        "Нищо не е променено. Пишете отново, щом решите.",
    ),
    "I can't act on any account but the one that you are signed in to.": (
        "Ich kann für ein fremdes Konto nichts tun, das ist nicht erlaubt.",
        "Не мога да действам по друг профил освен този, с който сте влезли.",
    ),
    "That needs a person's attention.": (
        "Das muss sich ein Mensch ansehen.",
        "С това трябва да се заеме човек.",
    ),
    "{why} I've passed this to a colleague, who will be in touch.": (
        "{why} Ich habe das an unser Team weitergegeben, das sich bei Ihnen meldet.",
        "{why} Предадох случая на колега, който ще се свърже с вас.",
    ),
    "I can't find that payment on your account.": (
        "Ich kann diese Zahlung in Ihrem Konto nicht finden.",
        "Не мога да намеря това плащане в профила ви.",
    ),
    "Which order is this about?": ("Um welche Bestellung geht es?", "За коя поръчка става дума?"),
    "{amount} has already been refunded for the {name}, so I won't send it again. "
    "It can take up to ten days to reach your statement.": (
        "Für „{name}“ wurden bereits {amount} erstattet, ich kann das nicht noch einmal tun.",
        "За „{name}“ вече са възстановени {amount} и няма да ги изпратя повторно.",
    ),
    "I can't refund payments made in {currency}.": (
        "Ich kann Zahlungen in {currency} nicht erstatten.",
        "Не мога да възстановявам плащания в {currency}.",
    ),
    "I can't refund that payment, as it is outside our refund window.": (
        "Ich kann diese Zahlung nicht erstatten, die Frist ist abgelaufen.",
        "Не мога да възстановя това плащане, защото е извън срока.",
    ),
    "I can't refund {amount}, as that is above my limit of {limit}.": (
        "Ich kann {amount} nicht erstatten, das übersteigt mein Limit von {limit}.",
        "Не мога да възстановя {amount}, защото надвишава лимита ми от {limit}.",
    ),
    "I can't refund that, as our policy needs proof that our records don't show.": (
        "Ich kann das nicht erstatten, unsere Regeln verlangen einen bestätigten Nachweis.",
        "Не мога да възстановя сумата, правилата ни изискват потвърдено доказателство.",
    ),
    "I can't refund that, as the goods have not reached us.": (
        "Ich kann das nicht erstatten, die Ware ist bei uns nicht eingegangen.",
        "Не мога да възстановя сумата, стоката не е пристигнала при нас.",
    ),
    "I can't do that, as it would go past our limit for one customer.": (
        "Ich kann das nicht tun, es übersteigt unser Limit für ein Konto.",
        "Не мога да го направя, защото надвишава лимита ни за един клиент.",
    ),
    "I can't do that, as it would go past my limit for today.": (
        "Ich kann das nicht tun, es übersteigt mein Limit für heute.",
        "Не мога да го направя, защото надвишава лимита ми за днес.",
    ),
    "I've refunded {amount} for the {name} to your original payment method.": (
        "Ich habe {amount} für „{name}“ auf Ihr ursprüngliches Zahlungsmittel erstattet.",
        "Възстанових {amount} за „{name}“ по начина, по който платихте.",
    ),
    "I can't give credit, vouchers or compensation for that.": (
        "Ich kann dafür kein Guthaben und keine Entschädigung geben.",
        "Не мога да дам кредит, ваучер или обезщетение за това.",
    ),
    "I can't do that for a payment in another currency.": (
        "Ich kann das bei einer fremden Währung nicht tun.",
        "Не мога да го направя за плащане в друга валута.",
    ),
    "I can't give anything on top of what this order has had.": (
        "Ich kann für diese Bestellung nicht noch mehr geben.",
        "Не мога да дам нищо над вече полученото за тази поръчка.",
    ),
    "I can't do that, as the order is outside our window.": (
        "Ich kann das nicht tun, die Frist ist abgelaufen.",
        "Не мога да го направя, защото поръчката е извън срока.",
    ),
    "I can't go above my limit of {limit}.": (
        "Ich kann nicht über mein Limit von {limit} gehen.",
        "Не мога да надхвърля лимита си от {limit}.",
    ),
    "I can't compensate you, as our records show too short a delay for our policy.": (
        "Ich kann Sie nicht entschädigen, die Verspätung ist nach unseren Regeln zu gering.",
        "Не мога да дам обезщетение, закъснението е твърде малко според правилата ни.",
    ),
    "I've added {amount} of credit to your account.": (
        "Ich habe Ihnen {amount} Guthaben gutgeschrieben.",
        "Добавих {amount} кредит в профила ви.",
    ),
    "I've cancelled your {name}": ("Ich habe Ihr Abo „{name}“ gekündigt", "Прекратих „{name}“"),
    "Your {name} is already cancelled": (
        "Ihr Abo „{name}“ ist bereits gekündigt",
        "Абонаментът „{name}“ вече е прекратен",
    ),
    "{news}, and it has ended.": ("{news} und damit beendet.", "{news}. Достъпът е спрян."),
    "{news}. You keep access until it ends on {day.day} {day:%B %Y}.": (
        "{news}. Es endet am {day:%d.%m.%Y}, bis dahin behalten Sie den Zugang.",
        "{news}. Запазвате достъпа си до {day:%d.%m.%Y} г.",
    ),
    "I've switched you to the {name}.": (
        "Ich habe Ihr Abo auf „{name}“ umgestellt.",
        "Смених абонамента ви с „{name}“.",
    ),
    "I've scheduled your switch to the {name} for {day.day} {day:%B %Y}.": (
        "Ich habe den Wechsel zu „{name}“ für den {day:%d.%m.%Y} vorgemerkt.",
        "Насрочих смяната с „{name}“ за {day:%d.%m.%Y} г.",
    ),
    "You are on the {name} already.": ("Sie haben „{name}“ bereits.", "Вече сте на „{name}“."),
    "I can't reactivate your {name} myself.": (
        "Ich kann Ihr Abo „{name}“ nicht selbst reaktivieren.",
        "Не мога да възобновя абонамента „{name}“.",
    ),
}


def language_of(message: str) -> Language | None:
    """None for a message that does not show it, such as a bare order number."""
    counts = {code: len(marks.findall(message.casefold())) for code, marks in _MARKS.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def translated(english: str, language: Language) -> str:
    """A rare sentence that has no translation is said in English."""
    german, bulgarian = _GERMAN_AND_BULGARIAN.get(english, (english, english))
    return {"en": english, "de": german, "bg": bulgarian}[language]
