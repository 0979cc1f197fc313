from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response

from tillproof.accounts.auth import MayConfigure, MayRead
from tillproof.core.phrasing import plural
from tillproof.infra.forms import Form, Submitted
from tillproof.infra.pages import redirect, render
from tillproof.infra.paging import Paging
from tillproof.webhooks import history, service
from tillproof.webhooks.models import DeliveryStatus, EventType, Format
from tillproof.webhooks.schemas import DeliveryQuery, NewWebhook, WebhookChanges, WebhookOut

_HOME = "/settings/webhooks"
_DELIVERIES_SHOWN = 25
_EVENTS = (
    (EventType.RUN_COMPLETED, "A run finishes", "With its verdict. Stopped runs too."),
    (EventType.RUN_AMENDED, "A result changes", "The agent acted after its run had finished."),
    (EventType.USAGE_WARNING, "Runs are running low", "80% of the month's runs are used."),
    (EventType.USAGE_LIMIT_REACHED, "Runs are used up", "The month's last run is used."),
)
_EVERY_EVENT = [kind for kind, _, _ in _EVENTS]

router = APIRouter(prefix=_HOME)


@router.get("")
def webhooks_page(request: Request, caller: MayRead) -> Response:
    with caller.session() as session:
        webhooks = service.list_webhooks(session, Paging()).data
    form = Form({"format": Format.STANDARD, "events": _EVERY_EVENT})
    return _render(request, "list", webhooks=webhooks, form=form)


@router.post("")
def add_webhook(request: Request, caller: MayConfigure, form: Submitted) -> Response:
    with form, caller.session() as session:
        made = service.create_webhook(session, form.parse(NewWebhook, events=_chosen_events(form)))
        if made.format is Format.SLACK:
            # Slack checks no signature, so its secret would only be a puzzle.
            return _back(made.id, "Endpoint added. Send a test event to see it in Slack.")
        return _render(request, "secret", webhook=made)
    with caller.session() as session:
        webhooks = service.list_webhooks(session, Paging()).data
    return _render(request, "list", webhooks=webhooks, form=form, status=form.status)


@router.get("/{webhook_id}")
def webhook_page(
    request: Request,
    caller: MayRead,
    webhook_id: UUID,
    cursor: UUID | None = None,
    shown: Annotated[DeliveryStatus | None, Query(alias="status")] = None,
) -> Response:
    query = DeliveryQuery(limit=_DELIVERIES_SHOWN, cursor=cursor, status=shown)
    with history.reading(caller) as session:
        webhook = service.get_webhook(session, webhook_id)
        counts = history.count_deliveries(session, webhook_id)
        log = history.list_deliveries(session, webhook_id, query)
    return _render(request, "webhook", webhook=webhook, counts=counts, log=log, shown=shown)


@router.get("/{webhook_id}/edit")
def edit_webhook_page(request: Request, caller: MayConfigure, webhook_id: UUID) -> Response:
    with caller.session() as session:
        webhook = service.get_webhook(session, webhook_id)
    return _render(request, "edit", webhook=webhook, form=_filled_in(webhook))


@router.post("/{webhook_id}/edit")
def edit_webhook(
    request: Request, caller: MayConfigure, webhook_id: UUID, form: Submitted
) -> Response:
    with form, caller.session() as session:
        webhook = service.get_webhook(session, webhook_id)
        description = form.text("description").strip() or None
        changes = form.parse(WebhookChanges, events=_chosen_events(form), description=description)
        service.change_webhook(session, webhook_id, changes)
        return _back(webhook_id, "Saved.")
    return _render(request, "edit", webhook=webhook, form=form, status=form.status)


@router.post("/{webhook_id}/enable")
def enable_webhook(caller: MayConfigure, webhook_id: UUID) -> Response:
    with caller.session() as session:
        service.change_webhook(session, webhook_id, WebhookChanges(enabled=True))
    return _back(webhook_id, "Enabled. Anything that was held is on its way.")


@router.post("/{webhook_id}/disable")
def disable_webhook(caller: MayConfigure, webhook_id: UUID) -> Response:
    with caller.session() as session:
        service.change_webhook(session, webhook_id, WebhookChanges(enabled=False))
    return _back(webhook_id, "Disabled.")


@router.post("/{webhook_id}/rotate-secret")
def rotate_secret(request: Request, caller: MayConfigure, webhook_id: UUID) -> Response:
    with caller.session() as session:
        return _render(request, "secret", webhook=service.rotate_secret(session, webhook_id))


@router.post("/{webhook_id}/delete")
def delete_webhook(caller: MayConfigure, webhook_id: UUID) -> Response:
    with caller.session() as session:
        service.delete_webhook(session, webhook_id)
    return redirect(_HOME, "Endpoint deleted.")


@router.post("/{webhook_id}/test")
def send_test_event(caller: MayConfigure, webhook_id: UUID) -> Response:
    with caller.session() as session:
        history.send_test(session, webhook_id)
    return _back(webhook_id, "A test event is on its way. The log below shows how it goes.")


@router.post("/{webhook_id}/deliveries/{delivery_id}/resend")
def resend_delivery(caller: MayConfigure, webhook_id: UUID, delivery_id: UUID) -> Response:
    with caller.session() as session:
        history.resend(session, webhook_id, delivery_id)
    return _back(webhook_id, "The event is being sent again.")


@router.post("/{webhook_id}/resend-failed")
def resend_failed(caller: MayConfigure, webhook_id: UUID) -> Response:
    with caller.session() as session:
        count = history.resend_failed(session, webhook_id)
    return _back(webhook_id, f"Sending {plural(count, 'event')} again.")


def _chosen_events(form: Form) -> list[str] | None:
    return None if set(form.every("events")) == set(_EVERY_EVENT) else form.every("events")


def _filled_in(webhook: WebhookOut) -> Form:
    events = webhook.events or _EVERY_EVENT
    return Form({"description": webhook.description, "format": webhook.format, "events": events})


def _back(webhook_id: UUID, notice: str) -> Response:
    return redirect(f"{_HOME}/{webhook_id}", notice)


def _render(request: Request, page: str, *, status: int = 200, **context: Any) -> Response:
    shared: dict[str, Any] = {"events": _EVENTS, "max_webhooks": service.MAX_WEBHOOKS}
    return render(request, f"webhooks/{page}.html", status=status, **shared, **context)
