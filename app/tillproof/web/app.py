"""Assembles the web application."""

from functools import partial

from fastapi import Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from tillproof.accounts import pages as accounts_pages
from tillproof.accounts.auth import identify_within_rate
from tillproof.admin import pages as admin_pages
from tillproof.agents import api as agents_api
from tillproof.agents import pages as agents_pages
from tillproof.architect import api as architect_api
from tillproof.architect import pages as architect_pages
from tillproof.billing import api as billing_api
from tillproof.billing import pages as billing_pages
from tillproof.comparisons import api as comparisons_api
from tillproof.comparisons import pages as comparisons_pages
from tillproof.connected import api as connected_api
from tillproof.connected import pages as connected_pages
from tillproof.findings import api as findings_api
from tillproof.findings import pages as findings_pages
from tillproof.hooks import api as hooks_api
from tillproof.hooks import pages as hooks_pages
from tillproof.imports import api as imports_api
from tillproof.imports import pages as imports_pages
from tillproof.inference import api as inference_api
from tillproof.inference import pages as inference_pages
from tillproof.infra import assets, csrf
from tillproof.monitoring import api as monitoring_api
from tillproof.onboarding import pages as onboarding_pages
from tillproof.playground import api as playground_api
from tillproof.playground import pages as playground_pages
from tillproof.privacy import api as privacy_api
from tillproof.privacy import pages as privacy_pages
from tillproof.relays import api as relays_api
from tillproof.reports import api as reports_api
from tillproof.reports import pages as reports_pages
from tillproof.reviews import api as reviews_api
from tillproof.reviews import pages as reviews_pages
from tillproof.runs import api as runs_api
from tillproof.runs import pages as runs_pages
from tillproof.sandboxes import api as sandboxes_api
from tillproof.sandboxes import pages as sandboxes_pages
from tillproof.sandboxes.presence import Presence
from tillproof.scenarios import api as scenarios_api
from tillproof.scenarios import pages as scenarios_pages
from tillproof.stress import api as stress_api
from tillproof.stress import pages as stress_pages
from tillproof.suites import api as suites_api
from tillproof.suites import pages as suites_pages
from tillproof.teams import api as teams_api
from tillproof.teams import pages as teams_pages
from tillproof.tools import pages as tools_pages
from tillproof.web import manual, reference
from tillproof.web.problems import Problem, install_handlers
from tillproof.webhooks import api as webhooks_api
from tillproof.webhooks import pages as webhooks_pages

_APIS = (
    agents_api,
    hooks_api,
    suites_api,
    runs_api,
    comparisons_api,
    reports_api,
    inference_api,
    scenarios_api,
    connected_api,
    stress_api,
    reviews_api,
    imports_api,
    playground_api,
    findings_api,
    architect_api,
    sandboxes_api,
    relays_api,
    webhooks_api,
    billing_api,
    teams_api,
    privacy_api,
)
_PAGES = (
    onboarding_pages,
    accounts_pages,
    teams_pages,
    webhooks_pages,
    billing_pages,
    tools_pages,
    agents_pages,
    hooks_pages,
    sandboxes_pages,
    inference_pages,
    scenarios_pages,
    connected_pages,
    stress_pages,
    reviews_pages,
    imports_pages,
    playground_pages,
    findings_pages,
    architect_pages,
    suites_pages,
    runs_pages,
    comparisons_pages,
    reports_pages,
    privacy_pages,
    admin_pages,
    manual,
    reference,
)


def create_api(presence: Presence) -> FastAPI:
    """The REST API and the pages."""
    app = FastAPI(
        title="Tillproof API",
        description="Send your organisation's key as `Authorization: Bearer tp_…`. Lists are "
        "`{data, next_cursor}`. Errors are RFC 9457 problems with a stable `code`.",
        openapi_url=reference.OPENAPI_URL,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.openapi = partial(reference.describe, app)  # type: ignore[method-assign]
    app.state.presence = presence
    install_handlers(app)
    # First, since routes are tried in order and each page asks for several of these.
    app.mount("/static", StaticFiles(directory=assets.STATIC))
    # Straight into the app: each further level of routers is matched once more for every request.
    for feature in _APIS:
        app.include_router(feature.router, prefix="/api/v1", responses={"4XX": {"model": Problem}})
    # Here rather than on each page, so that no form can be left unguarded.
    guards = [Depends(identify_within_rate), Depends(csrf.require_token)]
    for feature in _PAGES:
        app.include_router(feature.router, include_in_schema=False, dependencies=guards)
    app.include_router(monitoring_api.router)
    return app
