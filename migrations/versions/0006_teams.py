"""Invitations."""

from tillproof.infra import ddl

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    ddl.tenant_table(
        "invitations",
        f"""{ddl.ENTITY}, email text NOT NULL, role varchar(40) NOT NULL,
        token_hash bytea NOT NULL UNIQUE,
        inviter_id uuid NOT NULL
            CONSTRAINT invitations_users_fkey REFERENCES users ON DELETE CASCADE,
        expires_at timestamptz NOT NULL, UNIQUE (organisation_id, email)""",
    )
