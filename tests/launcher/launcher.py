"""A small `up` for the tests to signal: launcher.py DATA_DIR [USER]."""

import json
import os
import pwd
import sys
import time
from contextlib import suppress
from pathlib import Path

from tillproof.cli.local import DataDir, Supervisor, start_postgres, start_redis, stop_on_signals


def main(path, user=None):
    if user:
        # After the imports, since this interpreter may live where `user` cannot read.
        "".encode("idna")
        account = pwd.getpwnam(user)
        os.setgroups([])
        os.setgid(account.pw_gid)
        os.setuid(account.pw_uid)
    data_dir = DataDir(Path(path))
    with suppress(KeyboardInterrupt), stop_on_signals(), data_dir.lock(), Supervisor() as children:
        urls = {
            "postgres": start_postgres(children, data_dir).owner_url,
            "redis": start_redis(children, data_dir),
        }
        data_dir.write_environment(urls)
        sys.stdout.write(json.dumps(urls) + "\n")
        sys.stdout.flush()
        while True:
            children.check()
            time.sleep(0.05)


if __name__ == "__main__":
    main(*sys.argv[1:])
