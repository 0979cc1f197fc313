"""Passwords, sign-ups that await their mail, OpenID identities, and what a session is."""

from alembic import op

from tillproof.infra import ddl

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE users ADD password_hash text,
            ADD last_organisation_id uuid
                CONSTRAINT users_organisations_fkey REFERENCES organisations ON DELETE SET NULL,
            ADD organisations_founded integer NOT NULL DEFAULT 0;
        ALTER TABLE browser_sessions ADD id uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
            ADD user_agent text NOT NULL DEFAULT '', ADD address text NOT NULL DEFAULT '',
            ADD last_seen_at timestamptz NOT NULL DEFAULT now();
        UPDATE browser_sessions SET last_seen_at = created_at;
    """)
    ddl.shared_table(
        "password_resets",
        f"""token_hash bytea PRIMARY KEY, {_person("password_resets")},
        expires_at timestamptz NOT NULL, {ddl.CREATED}""",
    )
    ddl.shared_table(
        "pending_sign_ups",
        f"""token_hash bytea PRIMARY KEY, browser_hash bytea NOT NULL, email text NOT NULL,
        password_hash text NOT NULL, organisation_name text NOT NULL,
        expires_at timestamptz NOT NULL, {ddl.CREATED}""",
    )
    ddl.shared_table(
        "identities",
        f"""{ddl.ENTITY}, {_person("identities")}, issuer text NOT NULL, subject text NOT NULL,
        UNIQUE (issuer, subject), UNIQUE (user_id, issuer)""",
    )
    op.execute("""
        CREATE INDEX ON password_resets (user_id);
        CREATE INDEX ON pending_sign_ups (browser_hash);
        CREATE INDEX ON pending_sign_ups (email);
    """)


def _person(table: str) -> str:
    return f"user_id uuid NOT NULL CONSTRAINT {table}_users_fkey REFERENCES users ON DELETE CASCADE"
