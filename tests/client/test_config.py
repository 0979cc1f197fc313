import codecs
import re
from datetime import date

import pytest

from tillproof.cli.client.config import Config, parse
from tillproof.cli.client.gate import Waiver
from tillproof.cli.client.plan import overridden

WAIVER = '[[waivers]]\nscenario = "cancel_hedged"\nreason = "Zoë is on it"\n'
FILE = f'agent = "support"\nattempts = 2\n{WAIVER}expires = 2030-01-31\n'
SAVED = {
    "plain": FILE.encode(),
    "bom": FILE.encode("utf-8-sig"),
    "crlf": FILE.replace("\n", "\r\n").encode(),
    "cr": FILE.replace("\n", "\r").encode(),
    "utf-16": FILE.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": codecs.BOM_UTF16_BE + FILE.encode("utf-16-be"),
    "utf-16-unmarked": FILE.encode("utf-16-le"),
    "quoted-date": FILE.replace("2030-01-31", '"2030-01-31"').encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_file_is_read_as_people_save_it(way):
    waiver = Waiver("cancel_hedged", "Zoë is on it", date(2030, 1, 31))

    assert parse(SAVED[way]) == Config(agent="support", attempts=2, waivers=(waiver,))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('agnet = "a"', "Unknown key 'agnet'. Did you mean 'agent'?"),
        ("\nagent = support", "line 2"),
        ('agent =\u00a0"a"', "non-breaking spaces"),
        ("attempts = 0", "attempts: Must be a whole number from 1 to 5000"),
        ("attempts = true", "attempts: Must be a whole number"),
        ('retry = "false"', "retry: Must be true or false"),
        ("scenarios = []", "scenarios: Name at least one"),
        ('scenarios = "a"', "scenarios: Must be a list"),
        ('start = "a\\u0000"', "start: Must be text"),
        ('api_key = "secret"', "set TILLPROOF_API_KEY"),
        ('[waivers]\nscenario = "a"', "[[waivers]]"),
        (WAIVER, "waivers: number 1: Needs expires"),
        ('[[waivers]]\nreason = "a"\nexpires = 2030-01-31', "Needs scenario"),
        (f'{WAIVER}expires = "01/02/2030"', "expires: Write '01/02/2030' as a day alone"),
        (f'{WAIVER}expires = "2030-02-30"', "expires: Write"),
        (f"{WAIVER}expires = 2030-01-31T10:00:00Z", "expires: Write"),
        (f"{WAIVER}attempts = 2", "attempts: Move this line above"),
        (f"{FILE}{WAIVER}expires = 2031-01-01", "number 2: cancel_hedged is waived twice"),
    ],
)
def test_a_mistake_is_refused_by_its_key_or_line(text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        parse(text.encode())


def test_a_legacy_encoding_is_refused_by_its_line():
    with pytest.raises(ValueError, match="Line 5 is not UTF-8"):
        parse(FILE.encode("cp1252"))


def test_flags_beat_the_file():
    config = Config(agent="a", suite="refunds", baseline="v1", attempts=5)

    assert overridden(config, scenarios=("x",), baseline="", retry=False, attempts=None) == Config(
        agent="a", scenarios=("x",), retry=False, attempts=5
    )
    assert overridden(Config(scenarios=("x",)), suite="refunds") == Config(suite="refunds")
