import json
import logging

import psycopg
import pytest
from pydantic import TypeAdapter, ValidationError
from sqlalchemy.exc import OperationalError

from tests.operating.test_safety import production
from tillproof.infra import logs
from tillproof.infra.log_secrecy import secrets_of

PRIVATE = "0123456789private0123456789"


def line(message, *arguments, error=None, **options):
    info = error and (type(error), error, error.__traceback__)
    record = logging.LogRecord("library", logging.ERROR, "", 0, message, arguments, info)
    return logs.Formatter(**options).format(record)


def caught(call):
    with pytest.raises(Exception) as raised:  # noqa: PT011
        call()
    return raised.value


@pytest.mark.parametrize(
    "shape",
    [
        *(prefix + "{}" for prefix in ("tp_", "inv_", "sk_test_", "rk_live_", "whsec_", "sk-ant-")),
        "GET /shared/tps_{}/export",
        "GET /sign-in?next=/&token={}",
        "redis://:p@ss{}@redis:6379/0",
        "host=db password={}",
        "https://hooks.example/services/{}",
        "Authorization: Bearer {}",
        "Unexpected value [input_value='{}']",
    ],
)
def test_a_secret_is_withheld_by_its_shape(shape):
    text = shape.format(PRIVATE)
    assert "private" not in line("Saw %s", text, error=OSError(text))


def test_the_operators_own_secrets_are_withheld_whatever_their_shape():
    settings = production(smtp_url="smtp://me:two%20private%20words@mail.example")
    said = f"two private words, {settings.encryption_key.get_secret_value()}"
    assert (
        json.loads(line(said, secrets=secrets_of(settings)))["message"] == "[withheld], [withheld]"
    )


def test_no_exception_can_quote_a_conversation_however_it_is_wrapped():
    def fail():
        try:
            {}[PRIVATE]
        except KeyError as error:
            raise ExceptionGroup(PRIVATE, [caught(lambda: int(PRIVATE))]) from error

    error = caught(fail)
    logged = line("Task raised unexpected: %r", error, error=error)
    assert "private" not in logged
    assert all(part in logged for part in ("KeyError", "ValueError", "in fail"))
    assert PRIVATE in line("Failed", error=error, error_messages=True)


def test_an_error_keeps_what_it_says_of_our_own_machinery():
    outage = OperationalError("INSERT", [PRIVATE], psycopg.OperationalError("connection refused"))
    invalid = caught(lambda: TypeAdapter(int).validate_python(PRIVATE))
    assert isinstance(invalid, ValidationError)
    message = json.loads(line("%s; %s", outage, invalid))["message"]
    assert message == "OperationalError: connection refused; ValidationError: int: int_parsing"


def test_a_contained_failure_is_logged_with_its_ids_and_not_raised(caplog):
    caplog.handler.setFormatter(logs.Formatter())
    with logs.contained(logging.getLogger("chore"), "Could not do %s", "it", run_id="made-up"):
        raise KeyError

    logged = json.loads(caplog.text)
    assert (logged["message"], logged["run_id"]) == ("Could not do it", "made-up")
    assert "KeyError" in logged["traceback"]


def test_ids_last_as_long_as_their_block_and_a_message_stays_on_its_line():
    with logs.about(attempt_id="a"):
        logs.note(run_id="r")
        assert line("one\ntwo", as_json=False).endswith(
            "ERROR library one two attempt_id=a run_id=r"
        )
    logs.note(run_id="r")
    assert json.loads(line("after")).keys() == {"time", "level", "logger", "message"}
