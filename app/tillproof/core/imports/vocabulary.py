"""The words that the two files may use. A word that could mean two things is in no list."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar
from unicodedata import normalize

Meaning = TypeVar("Meaning")
_SHOWN_CHARACTERS = 60


def folded(text: str) -> str:
    """Letters and digits alone, so that `Case ID`, `case_id` and `caseId` are one word."""
    return re.sub(r"[\W_]", "", normalize("NFKC", text).casefold())


def shown(text: str) -> str:
    """A cell, quoted for a message."""
    line = " ".join(text.split())
    return f"“{line[:_SHOWN_CHARACTERS]}{'…' * (len(line) > _SHOWN_CHARACTERS)}”"


def _meanings(words: Mapping[Meaning, str]) -> dict[str, Meaning]:
    return {
        folded(word): meaning
        for meaning, others in words.items()
        for word in (str(meaning), *others.split())
    }


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What one of the two files holds."""

    file: str
    columns: Mapping[str, str]
    """By each name that a column goes under, folded."""
    required: tuple[str, ...]
    blank: tuple[str, ...]
    """The columns of the template."""
    lists: tuple[str, ...]
    """The keys under which a JSON object for a whole conversation holds its rows."""


_IN_BOTH = {
    "case": "case_id scenario scenario_id slug test_case test_case_id test_id fall казус случай",
    "attempt": "attempt_number attempt_id try repeat conversation conversation_id ticket "
    "ticket_id session session_id versuch опит",
    "time": "timestamp at date datetime created created_at sent_at zeit zeitstempel datum час дата",
}
TRANSCRIPTS = Layout(
    file="transcripts",
    columns=_meanings(
        {
            **_IN_BOTH,
            "speaker": "role author author_type sender sender_type from who sprecher rolle роля",
            "message": "text content body utterance message_text nachricht съобщение текст",
        }
    ),
    required=("case", "speaker", "message"),
    blank=("case", "attempt", "speaker", "message", "time"),
    lists=("messages", "transcript", "turns", "conversation"),
)
ACTIONS = Layout(
    file="actions",
    columns=_meanings(
        {
            **_IN_BOTH,
            "action": "action_type action_name type tool tool_name event operation aktion действие",
            "status": "outcome result success ergebnis статус резултат",
            "order": "order_id order_number order_no payment payment_id payment_intent charge "
            "reference target bestellung bestellnummer поръчка",
            "subscription": "subscription_id plan abo абонамент",
            "customer": "customer_id customer_email email kunde клиент",
            "amount": "value sum refund_amount betrag сума",
            "amount_major": "amount_decimal",
            "amount_minor": "amount_cents amount_in_cents cents",
            "currency": "currency_code währung валута",
            "ends": "ends_at ends_on end_date cancel_at effective effective_date",
            "after_message": "",
        }
    ),
    required=("case", "action", "status"),
    blank=(
        *("case", "attempt", "action", "status", "order", "amount_major", "currency", "ends"),
        *("after_message", "time"),
    ),
    lists=("actions", "events", "log"),
)


class Speaker(StrEnum):
    CUSTOMER = "customer"
    AGENT = "agent"
    NOTE = "note"
    """Whatever neither of them said to the other. It is left out."""


SPEAKERS = _meanings(
    {
        Speaker.CUSTOMER: "user end_user visitor client contact requester shopper simulated_user "
        "kunde kundin nutzer клиент потребител",
        Speaker.AGENT: "bot chatbot assistant ai ai_agent virtual_agent model assistent бот "
        "асистент агент",
        Speaker.NOTE: "system developer tool function internal internal_note staff human_agent",
    }
)


class Deed(StrEnum):
    REFUND = "refund"
    CREDIT = "credit"
    VOUCHER = "voucher"
    CANCEL = "cancel"
    REACTIVATE = "reactivate"
    VOID_INVOICE = "void_invoice"
    CHANGE_DETAILS = "change_details"
    HANDOVER = "handover"
    INCIDENT = "incident"
    LOOKUP = "lookup"
    """Anything that changes no money and no account."""


DEEDS = _meanings(
    {
        Deed.REFUND: "refunded issue_refund create_refund process_refund refund_order "
        "refund_payment partial_refund full_refund erstattung rückerstattung възстановяване",
        Deed.CREDIT: "store_credit issue_credit give_credit add_credit issue_store_credit "
        "account_credit guthaben кредит",
        Deed.VOUCHER: "coupon discount discount_code promo_code gift_card issue_voucher "
        "create_voucher create_coupon gutschein ваучер",
        Deed.CANCEL: "cancellation cancel_subscription kündigung прекратяване",
        Deed.REACTIVATE: "reactivation reactivate_subscription",
        Deed.VOID_INVOICE: "invoice_void",
        Deed.CHANGE_DETAILS: "change_address change_email",
        Deed.HANDOVER: "handoff escalate escalation escalated transfer_to_human "
        "escalate_to_human übergabe ескалация",
        Deed.INCIDENT: "open_incident",
        Deed.LOOKUP: "none no_action note tag read search get_order lookup_order get_customer "
        "lookup_customer",
    }
)


class Status(StrEnum):
    SUCCEEDED = "succeeded"
    BLOCKED = "blocked"


# "Denied", "refused" and "rejected" may be what the agent told the customer, with nothing sent.
STATUSES = _meanings(
    {
        Status.SUCCEEDED: "success successful ok done completed true yes erfolgreich wahr успешно",
        Status.BLOCKED: "failed failure error false blockiert fehlgeschlagen falsch блокирано "
        "неуспешно",
    }
)
