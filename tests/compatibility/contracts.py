"""What other people's programs rely on, as this release has it."""

import argparse
from pathlib import Path

import typer.main

from tests.compatibility.breaks import an_object
from tests.harness.agents import FORBIDDEN, refunds
from tests.harness.receivers import Endpoint
from tillproof.billing.models import Limit, LimitOverride
from tillproof.cli import service_commands
from tillproof.cli.client import flags
from tillproof.connectors.native import _Answer
from tillproof.core.documents import json_schema
from tillproof.core.scenarios.format import Scenario
from tillproof.core.scenarios.rulebook import Rulebook
from tillproof.hooks.messages import HookAnswer, HookRequest
from tillproof.infra.database import tenant_session
from tillproof.infra.settings import PREFIX, Settings

OPENAPI, OTHERS = (Path(__file__).with_name(it) for it in ("openapi.json", "contracts.json"))
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}


def openapi(org):
    return org.api.get("/openapi.json").raise_for_status().json()


def what_we_take():
    variables = {f"{PREFIX}{name.upper()}": it for name, it in Settings.model_fields.items()}
    needed = [name for name, it in variables.items() if it.is_required()]
    commands = _of_typer(typer.main.get_command(service_commands.app))
    commands["properties"] |= _of_argparse(flags.parser())["properties"]
    return {
        "tillproof": commands,
        "settings": an_object({name: {} for name in variables}, needed),
        "agent's answer": _Answer.model_json_schema(),
        "hook's answer": json_schema(HookAnswer),
        "scenario": json_schema(Scenario),
        "rulebook": json_schema(Rulebook),
    }


def what_we_send(org, scripted, serve):
    """Seen on the wire, in a failing run that uses up the month."""
    with tenant_session(org.id) as session:
        session.add(LimitOverride(organisation_id=org.id, name=Limit.RUNS_PER_MONTH, value=1))
    agent, hook = scripted(refunds), Endpoint(org, serve)
    hook.send_test()
    org.run(org.add_agent(agent.url), scenarios=[FORBIDDEN], attempts=1, version="1")
    hook.wait_for(4)
    events = {it.json["type"]: _shape(it.json) for it in hook.requests}
    return {
        "agent's request": _shape(agent.scored_turns[0].body),
        "hook's request": json_schema(HookRequest),
        "events": an_object(events, events),
    }


def _shape(value):
    if isinstance(value, dict):
        return an_object({name: _shape(it) for name, it in value.items()}, value)
    if isinstance(value, list):
        return {"type": "array"} | ({"items": _shape(value[0])} if value else {})
    return {} if value is None else {"type": _JSON_TYPES[type(value)]}


def _of_argparse(parser):
    known, required, positions = {}, [], iter(range(1, 100))
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            known |= {name: _of_argparse(it) for name, it in action.choices.items()}
            continue
        names = action.option_strings or [f"argument {next(positions)}"]
        choices = {"enum": list(action.choices)} if action.choices else {}
        known |= dict.fromkeys(names, _flag(takes_value=action.nargs != 0) | choices)
        required += names if action.required else []
    return an_object(known, required)


def _of_typer(command):
    known = {name: _of_typer(it) for name, it in getattr(command, "commands", {}).items()}
    required = []
    for position, it in enumerate(command.params, 1):
        is_option = it.param_type_name == "option"
        names = it.opts if is_option else [f"argument {position}"]
        known |= dict.fromkeys(names, _flag(takes_value=not (is_option and it.is_flag)))
        required += names if it.required else []
    return an_object(known, required)


def _flag(*, takes_value):
    return {"type": "string" if takes_value else "boolean"}
