"""Much data, quickly: copies of one real run, made inside Postgres."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID, uuid4

import psycopg
from psycopg import sql

_COLUMNS = """
    SELECT attname FROM pg_attribute
    WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
"""
# The copy's scenarios go round the original's, and so do the attempts of each.
_PLACES = """
    CREATE TEMPORARY TABLE places ON COMMIT DROP AS
    WITH played AS (
        SELECT array_agg(position ORDER BY position) AS positions FROM run_scenarios
        WHERE run_id = %(original)s AND position > 0 AND attempts > 0
    )
    SELECT new_position, new_number, a.position AS old_position, a.id AS old_id,
        a.sandbox_id AS old_sandbox, gen_random_uuid() AS new_id, gen_random_uuid() AS new_sandbox
    FROM played, generate_series(1, %(scenarios)s) AS new_position,
        generate_series(1, %(attempts)s) AS new_number, attempts a
    WHERE a.run_id = %(original)s AND a.number = 1
        AND a.position = positions[1 + new_position %% cardinality(positions)]
"""
_RUN = {
    "id": "%(copy)s",
    "created_at": "clock_timestamp()",
    "figures": "NULL",
    "figures_as_of": "NULL",
}
_SCENARIO = {
    "run_id": "%(copy)s",
    "position": "new_position",
    "slug": "slug || '_' || new_position",
    "attempts": "%(attempts)s",
}
_ATTEMPT = {
    "id": "new_id",
    "run_id": "%(copy)s",
    "position": "new_position",
    "number": "new_number",
    "sandbox_id": "new_sandbox",
    # Real failures name their own payments, so no two read alike.
    "summary": """replace(summary, '"actual":"', '"actual":"' || new_id || ' ')""",
}
_SANDBOX = {
    "id": "new_sandbox",
    "key_hash": "sha256(uuid_send(new_sandbox))",
    "state": "NULL",
    "holds_state": "false",
}


def copy_run(
    database: psycopg.Connection[Any],
    original: str,
    *,
    scenarios: int,
    attempts: int,
    with_transcripts: bool,
) -> UUID:
    """A finished run of that shape, in the original's organisation."""
    copy = uuid4()
    values = {"original": original, "copy": copy, "scenarios": scenarios, "attempts": attempts}

    def insert(table: str, changed: Mapping[str, str], source: str) -> None:
        names = [name for (name,) in database.execute(_COLUMNS, [table])]
        statement = sql.SQL("INSERT INTO {0} ({1}) SELECT {2} FROM {0} it {3}").format(
            sql.Identifier(table),
            sql.SQL(", ").join(map(sql.Identifier, names)),
            sql.SQL(", ".join(changed.get(name, f'it."{name}"') for name in names)),
            sql.SQL(source),
        )
        database.execute(statement, values)

    with database.transaction():
        psycopg.ClientCursor(database).execute(_PLACES, values)
        insert("runs", _RUN, "WHERE id = %(original)s")
        database.execute("UPDATE examinations SET finished_at = now() WHERE run_id = %s", [copy])
        first = "JOIN places ON position = old_position AND new_number = 1"
        insert("run_scenarios", _SCENARIO, f"{first} WHERE run_id = %(original)s")
        insert("attempts", _ATTEMPT, "JOIN places ON id = old_id")
        if with_transcripts:
            in_sandbox = {"sandbox_id": "new_sandbox"}
            insert("sandboxes", _SANDBOX, "JOIN places ON id = old_sandbox")
            insert("actions", in_sandbox, "JOIN places ON sandbox_id = old_sandbox")
            turn = {"attempt_id": "new_id", **in_sandbox}
            insert("turns", turn, "JOIN places ON attempt_id = old_id")
    return copy
