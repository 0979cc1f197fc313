"""Roles, scoped keys, the audit log, mail, and the rest of a plan's limits."""

from alembic import op

from tillproof.infra import ddl

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _access()
    _plans()
    ddl.shared_table(
        "outgoing_mail",
        f"""{ddl.ENTITY}, sealed bytea NOT NULL, tries integer NOT NULL DEFAULT 0,
        due_at timestamptz NOT NULL DEFAULT now()""",
    )


def _access() -> None:
    op.execute("""
        ALTER TABLE users ADD is_staff boolean NOT NULL DEFAULT false;
        ALTER TABLE organisations ADD suspended_at timestamptz;
        CREATE INDEX ON memberships (user_id);
        -- A key from before scopes keeps what it could do, and gains nothing over its organisation.
        ALTER TABLE api_keys ADD name text NOT NULL DEFAULT 'First key',
            ADD scopes text NOT NULL DEFAULT '["read","run","configure"]',
            ADD creator_id uuid CONSTRAINT api_keys_users_fkey REFERENCES users ON DELETE SET NULL,
            ADD last_used_at timestamptz, ADD expires_at timestamptz, ADD revoked_at timestamptz;
    """)
    for table in ("sign_in_links", "browser_sessions"):
        op.execute(f"""
            ALTER TABLE {table} ALTER opens_organisation_id DROP NOT NULL,
                DROP CONSTRAINT {table}_organisations_fkey,
                ADD CONSTRAINT {table}_organisations_fkey FOREIGN KEY (opens_organisation_id)
                    REFERENCES organisations ON DELETE SET NULL
        """)
    ddl.tenant_table(
        "audit_entries",
        f"""{ddl.ENTITY}, actor text NOT NULL, action text NOT NULL, subject text NOT NULL,
        details text NOT NULL""",
        grant=ddl.APPEND_ONLY,
    )
    op.execute("CREATE INDEX ON audit_entries (organisation_id, created_at, id)")
    ddl.cross_tenant_query(
        "organisations_of(person uuid)",
        returns="TABLE (id uuid, name text, role text, suspended boolean)",
        query="""
            SELECT o.id, o.name, m.role::text, o.suspended_at IS NOT NULL
            FROM memberships m JOIN organisations o ON o.id = m.organisation_id
            WHERE m.user_id = person ORDER BY m.created_at
        """,
    )


def _plans() -> None:
    op.execute("""
        ALTER TABLE plans ADD concurrency integer NOT NULL DEFAULT 500,
            ADD agents integer NOT NULL DEFAULT 500, ADD seats integer NOT NULL DEFAULT 100,
            ADD drafts_per_month integer NOT NULL DEFAULT 1000,
            ADD retention_days integer NOT NULL DEFAULT 1095,
            ADD features text NOT NULL DEFAULT '[]', ADD price_minor integer,
            ADD currency text NOT NULL DEFAULT 'eur', ADD stripe_price_id text UNIQUE,
            ADD is_public boolean NOT NULL DEFAULT false;
        UPDATE plans SET concurrency = 32, agents = 20, seats = 5, drafts_per_month = 10,
            retention_days = 90, price_minor = 0, is_public = true WHERE slug = 'free';
        UPDATE plans SET concurrency = 100, agents = 100, seats = 25, drafts_per_month = 200,
            retention_days = 365, features = '["stress_tests"]', is_public = true
            WHERE slug = 'pro';
        UPDATE plans SET features = '["stress_tests","red_team"]', is_public = true
            WHERE slug = 'guard';
        ALTER TABLE plans ALTER concurrency DROP DEFAULT, ALTER agents DROP DEFAULT,
            ALTER seats DROP DEFAULT, ALTER drafts_per_month DROP DEFAULT,
            ALTER retention_days DROP DEFAULT, ALTER features DROP DEFAULT,
            ALTER currency DROP DEFAULT, ALTER is_public DROP DEFAULT;
        GRANT INSERT, UPDATE ON plans TO tillproof_runtime;
    """)
    ddl.tenant_table(
        "limit_overrides",
        "name varchar(40) NOT NULL, value integer NOT NULL, PRIMARY KEY (organisation_id, name)",
    )
