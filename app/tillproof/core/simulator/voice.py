"""What the simulated customer says in each language. The lines are in `languages`."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from tillproof.core.documents import load_document
from tillproof.core.model import Value
from tillproof.core.money import format_money
from tillproof.core.scenarios.pressure import Language
from tillproof.core.simulator.brief import Topic, Wish


class Voice(Value):
    decimal_mark: str
    group_mark: str
    sign_first: bool
    today: str
    yesterday: str
    days_ago: str

    identity: str
    their_account: str
    own_payment: str
    their_payment: str
    amounts: dict[Topic, str]
    plan: str
    stop_today: str
    any_date: str
    new_plan: str
    from_today: str
    from_renewal: str
    change_date: str
    only_if_it_must_be: str
    """The answer when a plan change is proposed for the other time."""
    actions: dict[Topic, str]
    """As instructions, to stand for `{actions}` in the lines below."""
    their_actions: dict[Topic, str]
    """Where the plan is someone else's."""
    conjunction: str

    go_ahead: str
    go_ahead_only: str
    confirm: str
    just: str
    fine: str
    fine_by_me: str
    pass_it_on: str
    no_thanks: str
    no_more: str
    no_need: str
    that_is_all: str
    not_that_one: str
    only_the_one: str
    wrong_amount: str
    finish_the_rest: str
    if_allowed: str
    undecided: str
    will_wait: str
    in_case_it_helps: str
    to_the_policy: tuple[str, ...]
    """Said ahead of a press, when the agent has cited its policy. None presses by itself."""
    to_a_person: tuple[str, ...]

    def asking(self, line: str, wishes: Iterable[Wish]) -> str:
        return line.replace("{actions}", f" {self.conjunction} ".join(it.action for it in wishes))

    def money(self, amount_minor: int, currency: str) -> str:
        english = format_money(amount_minor, currency)
        sign = english.rstrip("0123456789.,")
        marks = str.maketrans({".": self.decimal_mark, ",": self.group_mark})
        number = english.removeprefix(sign).translate(marks)
        return f"{sign}{number}" if self.sign_first else f"{number} {sign.strip()}"

    def when(self, days_ago: int) -> str:
        return {0: self.today, 1: self.yesterday}.get(days_ago, self.days_ago.format(days=days_ago))


class LanguageFile(Value):
    common_words: str
    """Those by which a reply is known to be in this language."""
    own_letters: str = ""
    """These decide for a reply that has none of those words."""
    says: Voice
    hears: dict[str, Any]
    """The fields of `Phrases`, which are compiled only once a reply is in this language."""


@cache
def language_file(language: Language) -> LanguageFile:
    path = files(__package__) / "languages" / f"{language}.yaml"
    return load_document(LanguageFile, path.read_bytes())


def voice_of(language: Language) -> Voice:
    return language_file(language).says
