"""Amounts as the dashboard writes them. The core's version would load pydantic."""

from dataclasses import dataclass
from decimal import Decimal

_ZERO_DECIMAL = "bif clp djf gnf jpy kmf krw mga pyg rwf ugx vnd vuv xaf xof xpf"
_THREE_DECIMAL = "bhd jod kwd omr tnd"
_PLACES = dict.fromkeys(_ZERO_DECIMAL.split(), 0) | dict.fromkeys(_THREE_DECIMAL.split(), 3)
_SYMBOLS = {"eur": "€", "usd": "$", "gbp": "£", "jpy": "¥"}


@dataclass(frozen=True)
class Money:
    amount_minor: int
    currency: str

    def __str__(self) -> str:
        places = _PLACES.get(self.currency, 2)
        number = f"{Decimal(abs(self.amount_minor)).scaleb(-places):,.{places}f}"
        symbol = _SYMBOLS.get(self.currency, f"{self.currency.upper()} ")
        return f"{'-' if self.amount_minor < 0 else ''}{symbol}{number}"
