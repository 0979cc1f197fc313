"""`make snapshots`. It runs under pytest for the service and the furnished organisation."""

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from sqlalchemy import func

from tests.compatibility import contracts
from tests.harness import releases
from tests.harness.people import join, new_email
from tests.harness.service import eventually, owner_connection
from tests.tenancy.conftest import tenant  # noqa: F401
from tillproof.admin import log
from tillproof.infra import mail
from tillproof.infra.cookies import SESSION_COOKIE
from tillproof.infra.database import shared_session
from tillproof.privacy.rotation import require_known_key
from tillproof.schema import metadata

_BUSY = """
    SELECT FROM webhook_deliveries WHERE due_at IS NOT NULL
    UNION ALL SELECT FROM outgoing_mail WHERE due_at < now() + interval '1 hour'
"""


def test_store_the_database(service, tenant, person):  # noqa: F811
    _furnish_shared_tables(tenant.org, person)
    routes = contracts.openapi(tenant.org)["paths"]
    opens = [it for it in _addresses(routes, tenant.ids) if tenant.org.api.get(it).is_success]
    with owner_connection(service) as database:
        eventually(lambda: not database.execute(_BUSY).rowcount)
        rows = releases.every_row(database)
    revision = rows["alembic_version"][0]["version_num"]
    assert [name for name, it in rows.items() if not it] == [], "Furnish these tables"
    head = {
        "revision": revision,
        "stored_at": datetime.now(UTC).isoformat(),
        "encryption_key": service.environment["TILLPROOF_ENCRYPTION_KEY"],
        "api_key": tenant.org.api_key,
        "session_token": tenant.owner.cookies[SESSION_COOKIE],
        "ids": tenant.ids,
        "opens": opens,
    }
    # A web process's id comes from a sequence, and means nothing once it has ended.
    names = [it.name for it in metadata.sorted_tables if it.name != "web_processes"]
    _write(
        releases.FOLDER / f"release_{revision}.json",
        head | {"rows": {it: rows[it] for it in names}},
    )


def test_store_the_contracts(org, scripted, serve):
    _write(contracts.OPENAPI, contracts.openapi(org))
    sent = contracts.what_we_send(org, scripted, serve)
    sent["events"]["properties"] = dict(sorted(sent["events"]["properties"].items()))
    _write(contracts.OTHERS, {"taken": contracts.what_we_take(), "sent": sent})


def _furnish_shared_tables(org, person):
    require_known_key()
    join(org, "viewer")
    person().submit("/forgot-password", {"email": org.owner_email})
    signing_up = {"organisation_name": "Made-up Ltd", "password": "a made-up password"}
    person().submit("/sign-up", {"email": new_email(), **signing_up}).raise_for_status()
    with shared_session() as session:
        log.record(session, "The operator", "organisation.suspended", "Made-up Ltd")
        mail.send(session, to=new_email(), subject="Made up", text="It waits to be sent.")
        for row in session.new:
            if isinstance(row, mail.OutgoingMail):
                row.due_at = func.now() + timedelta(days=1)


def _addresses(routes, ids):
    for path, operations in routes.items():
        with suppress(KeyError):
            if "get" in operations:
                yield path.removeprefix("/api/v1").format(**ids)


def _write(path, content):
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n")
