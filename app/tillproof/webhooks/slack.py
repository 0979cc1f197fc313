"""An event as the body that a Slack incoming webhook takes.

Users' and agents' words go only into `plain_text` objects and the notification's text. The one
`mrkdwn` object is our own link.
"""

import re
from collections.abc import Mapping
from typing import Any

from tillproof.core.grading.result import Harm
from tillproof.core.money import format_money
from tillproof.webhooks.models import EventType

_MAX_CHARACTERS = 3000
_SCENARIOS_SHOWN = 5
_BORNE_BY = {Harm.COMPANY: "lost by the company", Harm.CUSTOMER: "at customers' expense"}
# Slack makes mentions and links of bare @here, #channel, https://… and example.com. An invisible
# word joiner after the sign stops that.
_SIGNS = re.compile(r"[@#](?=\w)|:(?=//)|\.(?=[^\W\d]{2})")


def message(event: Mapping[str, Any], summary: str) -> dict[str, Any]:
    data = event["data"]
    of_a_run = event["type"] in (EventType.RUN_COMPLETED, EventType.RUN_AMENDED)
    paragraphs = [summary, *(_about_run(data) if of_a_run else [])]
    texts: list[dict[str, Any]] = [
        {"type": "plain_text", "text": _inert(it), "emoji": False} for it in paragraphs if it
    ]
    if url := data.get("url"):
        texts.append({"type": "mrkdwn", "text": f"<{url}|Open in Tillproof>", "verbatim": True})
    if url := data.get("report_url"):
        texts.append({"type": "mrkdwn", "text": f"<{url}|Read the report>", "verbatim": True})
    return {
        "text": _inert(summary),
        "mrkdwn": False,
        "unfurl_links": False,
        "blocks": [{"type": "section", "text": text} for text in texts],
    }


def _about_run(run: Mapping[str, Any]) -> list[str]:
    counts = "Scenarios: {passed} passed, {failed} failed, {inconclusive} inconclusive, "
    facts = [f"{counts}{{skipped}} skipped".format_map(run["counts"])]
    if run["suite"]:
        facts.insert(0, f"Suite: {run['suite']}")
    if losses := [
        f"{format_money(**it['money'])} {_BORNE_BY[it['harms']]}" for it in run["losses"]
    ]:
        facts.append(f"Sandbox money: {', '.join(losses)}")
    failed = [f"✗ {it['title']}" for it in run["failed_scenarios"][:_SCENARIOS_SHOWN]]
    if more := run["counts"]["failed"] - len(failed):
        failed.append(f"and {more} more")
    return [run["reason"]["message"] if run["reason"] else "", "\n".join(facts), "\n".join(failed)]


def _inert(text: str) -> str:
    joined = _SIGNS.sub("\\g<0>\N{WORD JOINER}", text)
    escaped = joined.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if len(escaped) <= _MAX_CHARACTERS:
        return escaped
    return re.sub(r"&\w*$", "", escaped[: _MAX_CHARACTERS - 1]) + "…"
