"""`pg_dump` and `pg_restore`, with what row-level security and the runtime role ask of them."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import NamedTemporaryFile

from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import text

from tillproof.cli import readiness
from tillproof.cli.local import LaunchError
from tillproof.cli.local.binaries import find_postgres
from tillproof.cli.migration import migrate
from tillproof.infra import migrations
from tillproof.infra.errors import Misconfigured
from tillproof.infra.settings import PREFIX, settings
from tillproof.privacy.rotation import require_known_key

_HAS_TABLES = text("SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema())")
_MAY_CREATE = text("SELECT has_database_privilege(current_database(), 'CREATE')")
# Any other login would be shown no tenant's rows, and the dump would look complete.
_SEES_EVERY_TENANT = text("""
    SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass('organisations')
""")


def back_up(file: Path) -> str:
    """`file` appears only once it is whole, and only its owner may read it."""
    _require_database()
    if file.exists():
        raise LaunchError(f"{file} exists already. Name a new file.")
    with migrations.owner_connection() as connection:
        sees_every_tenant = connection.scalar(_SEES_EVERY_TENANT)
    if sees_every_tenant is None:
        raise Misconfigured("This database holds no Tillproof tables, so nothing was backed up.")
    if not sees_every_tenant:
        raise Misconfigured(f"A backup needs the tables' owner in {PREFIX}MIGRATION_DATABASE_URL.")
    try:
        with NamedTemporaryFile(dir=file.parent, prefix=f".{file.name}.", delete=False) as draft:
            try:
                _run("pg_dump", "--format=custom", "--enable-row-security", f"--file={draft.name}")
                Path(draft.name).replace(file)
            finally:
                Path(draft.name).unlink(missing_ok=True)
    except OSError as error:
        raise LaunchError(f"Could not write {file}: {error.strerror}.") from None
    return f"Wrote {file}. It does not hold {PREFIX}ENCRYPTION_KEY, which a restore needs too."


def restore(file: Path) -> str:
    """Into an empty database, whole or not at all. It is then migrated to this release."""
    _require_database()
    if not file.is_file():
        raise LaunchError(f"There is no file at {file}.")
    with migrations.owner_connection() as connection:
        if connection.scalar(_HAS_TABLES):
            raise LaunchError("This database has tables already. Restore into a new, empty one.")
        if not connection.scalar(_MAY_CREATE):
            raise Misconfigured(
                f"A restore needs the database's owner in {PREFIX}MIGRATION_DATABASE_URL."
            )
        migrations.provide_runtime_role(connection)
    # With its owners: the policies that let them see every tenant name them.
    _run("pg_restore", "--single-transaction", str(file.resolve()))
    migrate()
    with migrations.owner_connection() as connection:
        connection.execute(text("ANALYZE"))
    try:
        require_known_key()
    except Misconfigured as error:
        raise Misconfigured(f"The data is restored, but cannot be served yet. {error}") from None
    return f"Restored {file}. Runs that were under way go on once the service starts."


def _require_database() -> None:
    if not os.environ.get(f"{PREFIX}DATABASE_URL"):
        raise Misconfigured(
            f"{PREFIX}DATABASE_URL is not set. Give this command the settings of `tillproof "
            "migrate`. For `tillproof up`, stop it and copy its data folder instead."
        )
    readiness.require_database()


def _run(name: str, *arguments: str) -> None:
    url = settings().migration_database_url or settings().database_url
    login = conninfo_to_dict(url.get_secret_value())
    # Not among the arguments, which every user of the machine can read.
    password = {"PGPASSWORD": str(login.pop("password"))} if "password" in login else {}
    login["options"] = f"{login.get('options', '')} -c tillproof.cross_tenant=on"
    command = [
        _program(name),
        "--no-password",
        f"--dbname={make_conninfo('', **login)}",
        *arguments,
    ]
    done = subprocess.run(
        command, env=os.environ | password, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise LaunchError(
            f"{name} failed, and left nothing behind. It said:\n{done.stderr.strip()}"
        )


def _program(name: str) -> str:
    """Of the server's own major version if there is one, since an older one refuses it."""
    with migrations.owner_connection() as connection:
        major = int(connection.scalars(text("SHOW server_version_num")).one()) // 10_000
    build = find_postgres(major=major, user=None)
    if found := (build and shutil.which(name, path=build.bin_dir)) or shutil.which(name):
        return found
    raise LaunchError(f"Found no {name}. Install the client programs of Postgres {major}.")
