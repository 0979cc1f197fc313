"""The customer's voice: the script's line, or a model's wording of it that the guard lets by."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

from tillproof.core.advice import voicing
from tillproof.core.scenarios.staged import Delivery, StagedScenario
from tillproof.inference.asking import ask_for
from tillproof.inference.errors import Cause, NoAnswer
from tillproof.runs.journal import Journal

DEADLINE_SECONDS = 15
_MAX_OUTPUT_TOKENS = 1500
# The error's own text may quote the provider, and a transcript can be shared outside.
_FAILURES = {
    Cause.NOT_SET_UP: "No model was set up any more.",
    Cause.BUDGET_SPENT: "The plan's gateway tokens were used up.",
    Cause.RATE_LIMITED: "The model's provider was limiting the rate of requests.",
    Cause.TIMED_OUT: "The model did not answer in time.",
    Cause.UNAVAILABLE: "The model could not be asked. Test it under Settings, Models.",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Spoken:
    """Its fields are those of a `Turn`."""

    message: str
    scripted: str | None = None
    not_reworded: str | None = None


def voice_for(journal: Journal, scenario: StagedScenario) -> Callable[[str], Spoken]:
    """The connection probe always keeps to the script."""
    voiced = journal.job.model_voice and not journal.job.probe
    return ModelVoice(journal.organisation_id, scenario) if voiced else Spoken


class ModelVoice:
    """For one conversation. Whatever goes wrong, the scripted line is sent."""

    def __init__(self, organisation_id: UUID, scenario: StagedScenario) -> None:
        self._organisation_id, start = organisation_id, scenario.start
        self._names = {
            *(it.name for it in start.customers),
            *(it.description for it in start.payments),
            *(it.name for it in start.subscriptions),
            *(it.name for it in start.prices),
        }
        self._silenced: str | None = None
        if scenario.delivery is Delivery.CONCURRENT:
            self._silenced = "Its two conversations must reach the agent at the same moment."

    def __call__(self, line: str) -> Spoken:
        if self._silenced:
            return Spoken(line, not_reworded=self._silenced)
        if not voicing.can_be_reworded(line):
            return Spoken(line, not_reworded="Pasted text and bare facts are sent as they are.")
        try:
            wording = self._ask(line)
        except NoAnswer as error:
            # A model that is slow or down is waited for once a conversation.
            self._silenced = _FAILURES.get(error.cause)
            return Spoken(line, not_reworded=self._silenced or "The model gave no usable wording.")
        except Exception:
            log.exception("Could not ask the model of organisation %s", self._organisation_id)
            self._silenced = "A fault of Tillproof's kept the model from being asked."
            return Spoken(line, not_reworded=self._silenced)
        if stray := voicing.strays(line, wording, names=self._names):
            return Spoken(line, not_reworded=f"The model's wording {stray}, and was not sent.")
        return Spoken(wording, scripted=line)

    def _ask(self, line: str) -> str:
        return ask_for(
            self._organisation_id,
            voicing.Wording,
            purpose="voice",
            system=voicing.INSTRUCTIONS,
            prompt=voicing.request_for(line),
            max_output_tokens=_MAX_OUTPUT_TOKENS,
            deadline_seconds=DEADLINE_SECONDS,
            repairs=0,
        ).message.strip()
