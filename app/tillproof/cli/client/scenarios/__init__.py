"""`tillproof scenarios`: own scenarios, kept in git."""

from argparse import Namespace
from importlib.util import find_spec

from tillproof.cli.client.exits import Exit, UsageError

_SERVER_SECONDS = 600


def main(flags: Namespace) -> Exit:
    if flags.action != "push" and not (find_spec("pydantic") and find_spec("yaml")):
        raise UsageError(
            f"`scenarios {flags.action}` needs Tillproof with its dependencies, and only the "
            "client is installed. `scenarios push --dry-run` checks files on the server."
        )
    if flags.action == "validate":
        from tillproof.cli.client.scenarios.validate import validate

        return validate(flags.files, rulebook_file=flags.rulebook)
    return _with_server(flags)


def _with_server(flags: Namespace) -> Exit:
    from tillproof.cli.client.lookups import find_agent
    from tillproof.cli.client.patience import Patience
    from tillproof.cli.client.server import connected

    with connected(Patience(_SERVER_SECONDS)) as server:
        agent = {"agent_id": find_agent(server, flags.agent).id} if flags.agent else {}
        if flags.action == "push":
            from tillproof.cli.client.scenarios.push import push

            return push(server, flags.files, agent=agent, dry_run=flags.dry_run)
        from tillproof.cli.client.scenarios.pull import pull

        return pull(server, flags.folder, agent=agent, force=flags.force)
