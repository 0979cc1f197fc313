"""The choices of a stress test, as its pages take them and pass them on."""

from pydantic import ValidationError

from tillproof.core.documents import Mistake
from tillproof.core.money import format_money, parse_money
from tillproof.core.scenarios.cases import Shop
from tillproof.core.scenarios.money_rules import GREATEST_LIMIT_MINOR
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.infra.errors import InvalidInput
from tillproof.infra.forms import Form
from tillproof.stress.plan import KIND_OF_SUITE, Kind
from tillproof.stress.schemas import Casting

_ORDER_VALUES = ("low_order", "typical_order", "high_order")
_SHOP_FIELDS = (*_ORDER_VALUES, "monthly_conversations")
FIELDS = ("suite", "languages", "seed", *_SHOP_FIELDS)


def carried(form: Form) -> list[tuple[str, str]]:
    return [(name, value) for name in FIELDS for value in form.every(name) if value]


def shop_values(shop: Shop, currency: str) -> dict[str, object]:
    typed = {it: format_money(getattr(shop, f"{it}_minor"), currency) for it in _ORDER_VALUES}
    return {**typed, "monthly_conversations": shop.monthly_conversations}


def read(form: Form, rulebook: Rulebook) -> tuple[Kind, Casting]:
    """Raises InvalidInput or ValidationError. The red team has no use for languages or figures."""
    if (kind := KIND_OF_SUITE.get(form.text("suite") or Kind.CHECK.suite)) is None:
        raise InvalidInput(Mistake("suite", "Choose one from the list"))
    if kind is Kind.RED_TEAM:
        return kind, form.parse(Casting, languages=None, shop=None)
    languages = form.every("languages") or None
    return kind, form.parse(Casting, languages=languages, shop=_shop(form, rulebook))


def _shop(form: Form, rulebook: Rulebook) -> Shop:
    blank = [name for name in _SHOP_FIELDS if not form.text(name).strip()]
    if len(blank) == len(_SHOP_FIELDS):
        return Shop.guessed_from(rulebook)
    mistakes = [Mistake(name, "Fill this in too, or leave all four empty") for name in blank]
    values = {}
    for name in (it for it in _ORDER_VALUES if it not in blank):
        try:
            values[f"{name}_minor"] = _order_minor(form.text(name), rulebook.currency)
        except ValueError as error:
            mistakes.append(Mistake(name, str(error)))
    if mistakes:
        raise InvalidInput(*mistakes)
    try:
        return form.parse(Shop, **values, guessed=False)
    except ValidationError as error:
        if error.errors()[0]["loc"]:
            raise
        between = "Must lie between the small order and the large one"
        raise InvalidInput(Mistake("typical_order", between)) from None


def _order_minor(text: str, currency: str) -> int:
    amount_minor = parse_money(text, currency)
    if not 0 < amount_minor <= GREATEST_LIMIT_MINOR:
        most = format_money(GREATEST_LIMIT_MINOR, currency)
        raise ValueError(f"Must be more than zero, and at most {most}")
    return amount_minor
