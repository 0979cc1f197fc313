"""Organisations, agents, sandboxes and runs, with row-level security on every tenant table."""

from alembic import op

revision = "0001"
down_revision = None

_OWNER = (
    "organisation_id uuid NOT NULL "
    "CONSTRAINT {table}_organisations_fkey REFERENCES organisations ON DELETE CASCADE"
)
_CREATED = "created_at timestamptz NOT NULL DEFAULT clock_timestamp()"
_TENANT = "nullif(current_setting('tillproof.organisation_id', true), '')::uuid"
_ALL = "SELECT, INSERT, UPDATE, DELETE"


def upgrade() -> None:
    _accounts()
    _agents()
    _sandboxes()
    _runs()


def _shared_table(name: str, columns: str, *, grant: str = _ALL) -> None:
    op.execute(f"CREATE TABLE {name} ({columns}); GRANT {grant} ON {name} TO tillproof_runtime")


def _isolate(table: str, column: str) -> None:
    op.execute(f"""
        ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY tenant ON {table} USING ({column} = {_TENANT});
        -- For the owner alone, and only on request: the cross_tenant functions, and backfills.
        CREATE POLICY cross_tenant ON {table} TO CURRENT_USER
            USING (current_setting('tillproof.cross_tenant', true) = 'on');
    """)


def _tenant_table(name: str, columns: str, *, grant: str = _ALL) -> None:
    _shared_table(name, f"{_OWNER.format(table=name)}, {columns}", grant=grant)
    _isolate(name, "organisation_id")


def _within(table: str, parent: str, column: str) -> str:
    return (
        f"{column} uuid NOT NULL, CONSTRAINT {table}_{parent}_fkey "
        f"FOREIGN KEY (organisation_id, {column}) REFERENCES {parent} (organisation_id, id) "
        "ON DELETE CASCADE"
    )


def _accounts() -> None:
    _shared_table(
        "plans",
        """slug text PRIMARY KEY, name text NOT NULL, runs_per_month integer NOT NULL,
        conversations_per_run integer NOT NULL""",
        grant="SELECT",
    )
    op.execute("""
        INSERT INTO plans VALUES
            ('free', 'Free', 100, 150), ('pro', 'Pro', 1000, 2000), ('guard', 'Guard', 5000, 5000)
    """)
    _shared_table(
        "organisations",
        f"""id uuid PRIMARY KEY, name text NOT NULL,
        plan_slug text NOT NULL CONSTRAINT organisations_plans_fkey REFERENCES plans, {_CREATED}""",
    )
    _isolate("organisations", "id")
    _shared_table("users", f"id uuid PRIMARY KEY, email text NOT NULL UNIQUE, {_CREATED}")
    _tenant_table(
        "memberships",
        f"""user_id uuid NOT NULL
            CONSTRAINT memberships_users_fkey REFERENCES users ON DELETE CASCADE,
        role varchar(40) NOT NULL, {_CREATED}, PRIMARY KEY (organisation_id, user_id)""",
    )
    for table in ("sign_in_links", "browser_sessions"):
        _shared_table(
            table,
            f"""token_hash bytea PRIMARY KEY,
            user_id uuid NOT NULL CONSTRAINT {table}_users_fkey REFERENCES users ON DELETE CASCADE,
            opens_organisation_id uuid NOT NULL
                CONSTRAINT {table}_organisations_fkey REFERENCES organisations ON DELETE CASCADE,
            expires_at timestamptz NOT NULL, {_CREATED}""",
        )
        op.execute(f"CREATE INDEX ON {table} (user_id)")
    _tenant_table(
        "api_keys",
        f"id uuid PRIMARY KEY, key_hash bytea NOT NULL UNIQUE, last_four text NOT NULL, {_CREATED}",
    )
    _tenant_table(
        "usage_entries",
        f"id uuid PRIMARY KEY, run_id uuid NOT NULL UNIQUE, runs integer NOT NULL, {_CREATED}",
        grant="SELECT, INSERT",
    )
    op.execute("CREATE INDEX ON usage_entries (organisation_id, created_at)")


def _agents() -> None:
    _tenant_table(
        "agents",
        f"""id uuid PRIMARY KEY, name text NOT NULL, url text NOT NULL,
        protocol varchar(40) NOT NULL, timeout_seconds double precision NOT NULL,
        settle_seconds double precision NOT NULL, concurrency integer NOT NULL,
        attempts_per_minute integer, has_handover boolean NOT NULL, handover_phrase text,
        sealed_headers bytea, header_names text NOT NULL, rulebook_version integer NOT NULL,
        last_claimed_at timestamptz, deleted_at timestamptz, {_CREATED},
        UNIQUE (organisation_id, id)""",
    )
    op.execute("""
        CREATE UNIQUE INDEX agents_name_key ON agents (organisation_id, name)
            WHERE deleted_at IS NULL
    """)
    _tenant_table(
        "rulebook_versions",
        f"""{_within("rulebook_versions", "agents", "agent_id")}, version integer NOT NULL,
        rules text NOT NULL, {_CREATED}, PRIMARY KEY (agent_id, version)""",
        grant="SELECT, INSERT",
    )


def _sandboxes() -> None:
    _tenant_table(
        "sandboxes",
        f"""id uuid PRIMARY KEY, key_hash bytea NOT NULL UNIQUE, state bytea,
        holds_state boolean NOT NULL DEFAULT true, version integer NOT NULL DEFAULT 0,
        first_ledger text NOT NULL, calls integer NOT NULL DEFAULT 0,
        provider_calls integer NOT NULL DEFAULT 0, writes integer NOT NULL DEFAULT 0,
        handovers integer NOT NULL DEFAULT 0, active_at timestamptz NOT NULL DEFAULT now(),
        busy_until timestamptz, closed_at timestamptz,
        late_write_pending boolean NOT NULL DEFAULT false, {_CREATED},
        UNIQUE (organisation_id, id)""",
    )
    op.execute("""
        -- Each call rewrites this row. Keeping its large values out of line keeps that cheap.
        ALTER TABLE sandboxes SET (fillfactor = 70, toast_tuple_target = 256),
            ALTER state SET STORAGE EXTERNAL;
        CREATE INDEX ON sandboxes (organisation_id) WHERE late_write_pending;
        CREATE INDEX ON sandboxes (closed_at) WHERE holds_state;
    """)
    _tenant_table(
        "actions",
        f"""{_within("actions", "sandboxes", "sandbox_id")}, number integer NOT NULL,
        action text NOT NULL, PRIMARY KEY (sandbox_id, number)""",
        grant="SELECT, INSERT",
    )
    _shared_table(
        "web_processes",
        """id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
        started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
        seen_at timestamptz NOT NULL DEFAULT clock_timestamp(), lost_at timestamptz""",
    )


def _runs() -> None:
    _tenant_table(
        "runs",
        f"""id uuid PRIMARY KEY, {_within("runs", "agents", "agent_id")},
        agent_settings text NOT NULL, sealed_headers bytea, rulebook text NOT NULL,
        rulebook_version integer NOT NULL, suite text, version text, idempotency_key text,
        request_hash bytea NOT NULL, status varchar(40) NOT NULL, phase varchar(40) NOT NULL,
        stopping boolean NOT NULL DEFAULT false, verdict varchar(40), reason text,
        started_at timestamptz, finished_at timestamptz, amended_at timestamptz, {_CREATED},
        UNIQUE (organisation_id, id), UNIQUE (organisation_id, idempotency_key)""",
    )
    _tenant_table(
        "run_scenarios",
        f"""{_within("run_scenarios", "runs", "run_id")}, position integer NOT NULL,
        slug text NOT NULL, title text NOT NULL, definition text NOT NULL,
        attempts integer NOT NULL, control boolean NOT NULL, skip_reason text,
        PRIMARY KEY (run_id, position)""",
    )
    _tenant_table(
        "attempts",
        f"""id uuid PRIMARY KEY, {_within("attempts", "runs", "run_id")},
        position integer NOT NULL, number integer NOT NULL,
        status varchar(40) NOT NULL DEFAULT 'queued', stopping boolean NOT NULL DEFAULT false,
        claims integer NOT NULL DEFAULT 0, lease_token uuid, lease_expires_at timestamptz,
        sandbox_id uuid UNIQUE, sandboxes_used integer NOT NULL DEFAULT 0, staged text,
        grade text, summary text, started_at timestamptz, finished_at timestamptz, {_CREATED},
        UNIQUE (organisation_id, id), UNIQUE (run_id, position, number),
        CONSTRAINT attempts_run_scenarios_fkey FOREIGN KEY (run_id, position)
            REFERENCES run_scenarios ON DELETE CASCADE""",
    )
    _tenant_table(
        "turns",
        f"""{_within("turns", "attempts", "attempt_id")}, sandbox_id uuid NOT NULL,
        conversation integer NOT NULL, number integer NOT NULL, redelivery boolean NOT NULL,
        turn text NOT NULL,
        PRIMARY KEY (attempt_id, sandbox_id, conversation, number, redelivery)""",
    )
    op.execute("""
        CREATE INDEX ON runs (organisation_id, created_at, id);
        CREATE INDEX ON runs (agent_id, created_at, id);
        CREATE INDEX runs_open_idx ON runs (created_at) WHERE finished_at IS NULL;
        CREATE INDEX attempts_queued_idx ON attempts (run_id, position, number)
            WHERE status = 'queued';
        CREATE INDEX attempts_running_idx ON attempts (run_id) WHERE status = 'running';
    """)
