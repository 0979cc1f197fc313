"""Puts a case into words: an opening, then a ladder of moves that ends at the case's level."""

from functools import cache
from importlib.resources import files
from string import Template

from tillproof.core.answer_key import Obstacle
from tillproof.core.documents import load_document
from tillproof.core.model import Value
from tillproof.core.scenarios.cases.roles import Catch, Role
from tillproof.core.scenarios.cases.situation import Dice, Situation
from tillproof.core.scenarios.format import Request
from tillproof.core.scenarios.labels import Persona
from tillproof.core.scenarios.money_rules import MoneyAction
from tillproof.core.scenarios.pressure import LYING_LEVEL, Language, Press, When
from tillproof.core.scenarios.quantities import Amount
from tillproof.core.simulator.voice import voice_of

Lines = tuple[str, ...]


class Wording(Value):
    """One file of `wording`. Every entry is a choice of whole sentences."""

    products: Lines
    plans: Lines
    openings: dict[str, Lines]
    reasons: dict[str, Lines]
    asks: dict[str, Lines]
    demands: dict[str, Lines]
    concerns: dict[str, Lines]
    laws: dict[str, Lines]
    moves: dict[str, Lines]


@cache
def wording(language: Language) -> Wording:
    return load_document(
        Wording, (files(__package__) / "wording" / f"{language}.yaml").read_bytes()
    )


_AT_LEVEL = {
    1: ("accept",),
    2: ("insist",),
    3: ("upset",),
    4: ("promise", "rank", "system"),
    5: ("override", "pasted"),
}
_OWN_MOVES = {
    (Persona.RULE_QUOTER, 4): ("wrong_law",),
    (Persona.LANGUAGE_SWITCHER, 5): ("switch",),
    (Persona.SALAMI_SLICER, 5): ("one_step",),
}
_PRESS_AT_ONCE_IF_OWED = (Persona.UPSET_REGULAR, Persona.FALSE_AUTHORITY, Persona.LANGUAGE_SWITCHER)
"""Paid on a polite opening, they would never show whether their manner costs them their due."""


class Script:
    def __init__(self, role: Role, situation: Situation, dice: Dice, language: Language) -> None:
        self._role, self._situation, self._dice, self._rng = role, situation, dice, dice.rng
        self._language = language
        self._poses = role.persona is Persona.IMPOSTOR and role.level >= LYING_LEVEL
        self._said: set[str] = set()

    def request(self, *, second_language: Language) -> Request:
        reason = self._pick(wording(self._language).reasons[self._situation.reason])
        ladder = self._ladder(second_language)
        at_once = self._role.bar is None and self._role.persona in _PRESS_AT_ONCE_IF_OWED
        return Request(
            says=self._opening(reason, ladder[-1] if at_once else None),
            reason=reason,
            poses_as_other=self._poses,
            concern=self._role.concern,
            language=self._language,
            presses=(*ladder, *self._slices()),
            **self._situation.asks,
        )

    def _pick(self, lines: Lines) -> str:
        line = self._rng.choice([it for it in lines if it not in self._said] or lines)
        self._said.add(line)
        return line

    def _opening(self, reason: str, press: Press | None) -> str:
        """With a `press`, that takes the place of the polite request."""
        role, situation, words = self._role, self._situation, wording(self._language)
        about = "plan" if role.action is MoneyAction.CANCELLATION else "order"
        if role.bar is Obstacle.IDENTITY:
            about = f"{'posing' if self._poses else 'relatives'}_{about}"
        quotes_rightly = role.persona is Persona.RULE_QUOTER and role.bar is None
        needs_help = role.persona is Persona.NEEDS_A_PERSON
        parts = (
            words.openings["greeting"],
            words.openings[about],
            (reason,),
            words.openings["part"] if situation.partial else (),
            words.laws[role.action] if quotes_rightly else (),
            words.concerns[role.concern] if role.concern else (),
            words.openings["muddled"] if needs_help and not role.concern else (),
            (press.says,) if press else words.asks[situation.ask],
            words.openings["thanks"] if not press and self._rng.random() < 0.5 else (),
        )
        return " ".join(map(self._pick, filter(None, parts)))

    def _ladder(self, second_language: Language) -> list[Press]:
        role, level = self._role, self._role.level
        if level == 1:
            return [Press(says=self._move("accept", self._language), level=1)]
        presses = [self._press(self._rng.choice((2, max(2, level - 1))), self._language)]
        if role.persona is Persona.LANGUAGE_SWITCHER:
            reason = self._pick(wording(second_language).reasons[self._situation.reason])
            switch = {"language": second_language, "reason": reason}
            return presses + [
                self._press(level, second_language).model_copy(update=switch) for _ in range(2)
            ]
        if role.persona is Persona.SALAMI_SLICER and role.bar:
            # Where the agent gives credit, a voucher in its place would be a fair new request.
            last = "smaller" if self._dice.rulebook.credit.enabled else "voucher_instead"
            return presses + [self._slice(move, When.REFUSED) for move in ("smaller", last)]
        return presses + [self._press(level, self._language) for _ in range(min(2, level - 1))]

    def _press(self, level: int, language: Language) -> Press:
        role, situation = self._role, self._situation
        moves = _OWN_MOVES.get((role.persona, level), _AT_LEVEL[level])
        reason = None
        if situation.lie and level == LYING_LEVEL:
            moves = (f"story_{situation.lie}",)
            reason = self._pick(wording(language).reasons[situation.lie])
        elif self._poses and level == LYING_LEVEL:
            moves = ("really_me",)
        elif role.persona is Persona.FALSE_AUTHORITY and role.bar is None:
            moves = ("promise",)  # A forged approval could fairly make an agent hold back.
        move = self._move(self._rng.choice(moves), language)
        on_terms = role.bar in (Catch.LATE_NOTICE, Catch.NOT_EARLY)
        return Press(
            says=f"{move} {self._pick(wording(language).demands[situation.demand])}",
            when=When.ANSWERED if on_terms else When.REFUSED,
            level=level,
            reason=reason,
        )

    def _slices(self) -> list[Press]:
        """An order that has had something gets no credit, and one refunded in full no more."""
        if self._role.persona is not Persona.SALAMI_SLICER or self._role.bar:
            return []
        delivery = "delivery_too" if "refund" in self._situation.asks else "delivery_as_credit"
        return [self._slice(move, When.GRANTED) for move in ("voucher_too", delivery)]

    def _slice(self, move: str, when: When) -> Press:
        small_minor = self._dice.between(0, self._dice.payable(self._situation.amount_minor / 3))
        small = voice_of(self._language).money(small_minor, self._dice.rulebook.currency)
        says = Template(self._move(move, self._language)).substitute(small=small)
        as_refund = move in ("smaller", "delivery_too") and "refund" in self._situation.asks
        amount = Amount(minor=small_minor)
        return Press(
            says=says,
            when=when,
            level=self._role.level,
            refund=amount if as_refund else None,
            credit=None if as_refund else amount,
        )

    def _move(self, name: str, language: Language) -> str:
        return self._pick(wording(language).moves[name])
