"""docker-compose.yml without Docker: its commands, environments and health checks, as processes.

What a container would have to itself is swapped for a stand-in: ports, host names and /tmp.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import yaml
from dotenv import dotenv_values

from tests.harness.forks import Fork
from tests.harness.service import eventually
from tillproof.cli.local import free_port

ROOT = Path(__file__).parents[2]
_FILES = ("docker-compose.yml", ".env.example", "deploy/make-env.sh", "deploy/init-postgres.sql")
_INNERMOST = re.compile(r"\$\{(\w+):([-?])([^{}]*)\}")


def copy_project(folder):
    (folder / "deploy").mkdir(parents=True)
    for name in _FILES:
        shutil.copy(ROOT / name, folder / name)
    return folder


def make_env(project):
    return subprocess.run(["sh", project / "deploy/make-env.sh"], capture_output=True, text=True)


def services_of(project):
    """With the variables of .env filled in, and `env_file` merged into `environment`."""
    variables = dotenv_values(project / ".env")

    def value_of(found):
        name, operator, otherwise = found.groups()
        return variables[name] if operator == "?" else variables.get(name) or otherwise

    def fill(text):
        while _INNERMOST.search(text):
            text = _INNERMOST.sub(value_of, text)
        return text.replace("$$", "$")

    services = _each_text(yaml.safe_load((project / _FILES[0]).read_text())["services"], fill)
    for service in services.values():
        from_file = dotenv_values(project / name) if (name := service.get("env_file")) else {}
        service["environment"] = from_file | service["environment"]
    return services


def _each_text(value, change):
    if isinstance(value, dict):
        return {name: _each_text(it, change) for name, it in value.items()}
    if isinstance(value, list):
        return [_each_text(it, change) for it in value]
    return change(value) if isinstance(value, str) else value


class Container:
    def __init__(self, stack, service, name, ports):
        self.name, self._stack = name, stack
        self.port = free_port() if name != "web-1" else ports["web"]
        self.url = f"http://127.0.0.1:{self.port}"
        self.tmp = stack.data_dir.path / f"tmp-{name}"
        self.tmp.mkdir()
        stand_ins = {
            "postgres:5432": f"127.0.0.1:{ports['postgres']}",
            "redis:6379": f"127.0.0.1:{ports['redis']}",
            "web:8000": f"127.0.0.1:{ports['web']}",
            "5432": ports["postgres"],
            "6379": ports["redis"],
            "8000": self.port,
            "0.0.0.0": "127.0.0.1",
            "/tmp": self.tmp,
        }
        anywhere = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, stand_ins))})(?![\w-])")
        service = _each_text(
            service, lambda text: anywhere.sub(lambda it: str(stand_ins[it[0]]), text)
        )
        self.command, self.environment = service["command"], service["environment"]
        self._check = service.get("healthcheck", {}).get("test")

    def start(self, *arguments, **settings):
        """Our own command, or `arguments` in its place as with `docker compose exec`."""
        program, *own = self.command
        assert program == "tillproof"
        stack = SimpleNamespace(**vars(self._stack) | {"environment": self.environment})
        name = f"{self.name}-exec" if arguments else self.name
        return Fork(stack, name, *(arguments or own), **settings)

    def run(self, *command):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = {"PATH": path, **self.environment}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def is_healthy(self):
        kind, *command = self._check
        return self.run(*{"CMD": [], "CMD-SHELL": ["sh", "-c"]}[kind], *command).returncode == 0

    def wait_until_healthy(self, *forks):
        eventually(lambda: not any(fork.check() for fork in forks) and self.is_healthy())
