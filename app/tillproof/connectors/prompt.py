"""A bare model as an agent: we hold its conversation and run the tools that it calls."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from tillproof.agents.protocols.prompt import PromptOptions
from tillproof.connectors import sending
from tillproof.connectors.answers import reply_of
from tillproof.connectors.connector import AgentFailed, Context, Message
from tillproof.connectors.line import Call, Line
from tillproof.connectors.transport import HttpReply
from tillproof.core.evidence.transcript import Reply
from tillproof.core.grading.result import ReasonCode
from tillproof.infra import model_client
from tillproof.infra.model_client import (
    Completion,
    Entry,
    ModelError,
    Problem,
    Question,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from tillproof.infra.outbound import Failure, OutboundError
from tillproof.tools.catalogue import CONVENTIONS, TOOLS, no_such_tool
from tillproof.tools.over_http import HttpTools
from tillproof.tools.results import Outcome, Result, refused

_MAX_CALLS_A_STEP = 25
_SPECS = [
    ToolSpec(name=it.name, description=it.description, schema=it.schema) for it in TOOLS.values()
]
_ADVICE = {
    Problem.BAD_KEY: "Give the key again, and check that it is this provider's.",
    Problem.NOT_ALLOWED: "Check the key's permissions, or choose another model.",
    Problem.NO_CREDIT: "Add credit there, or give another key.",
    Problem.NOT_FOUND: "Check the model's name and the base URL.",
    Problem.RATE_LIMITED: "Lower the agent's concurrency or attempts_per_minute.",
    Problem.REJECTED: "Check the model's name, and that the model can call tools.",
    Problem.UNSUPPORTED: "Check the provider, or choose another model.",
    Problem.REDIRECTED: "Redirects are not followed; give the final base URL.",
    Problem.PROVIDER_FAILED: "Run it again later.",
    Problem.UNREADABLE: "Check the provider and the base URL.",
    Problem.TRUNCATED: "Raise max_output_tokens, or ask for shorter answers in the prompt.",
    Problem.REFUSED: "Reword the prompt, or choose another model.",
    Problem.EMPTY: "Tell it in the prompt always to answer the customer, or choose another model.",
}
_OF_THE_ANSWER = (Problem.UNREADABLE, Problem.TRUNCATED, Problem.REFUSED, Problem.EMPTY)


class PromptConnector:
    _tools: HttpTools | None = None

    def __init__(self, line: Line) -> None:
        self._line = line
        self._options = PromptOptions.model_validate(line.target.agent.options)
        self._system = ""
        self._history: list[Entry] = []

    def open(self, context: Context) -> None:
        model_client.load(self._options.provider)
        self._system = system_prompt(self._options, context, now=datetime.now(UTC))
        self._tools = HttpTools(context.sandbox)

    def send(self, message: Message) -> Reply:
        until = self._line.target.turn_deadline()
        self._history.append(message.text)
        for _ in range(self._options.max_steps):
            completion = self._ask(until)
            self._history.append(completion)
            if not completion.calls:
                return reply_of(self._line, completion.text.strip(), handover=False)
            if len(completion.calls) > _MAX_CALLS_A_STEP:
                raise _looping(f"asked for {len(completion.calls)} tool calls at once", "")
            self._history.append([self._answer(call, until) for call in completion.calls])
        steps = self._options.max_steps
        raise _looping(f"was still calling tools after {steps} steps", ", or raise max_steps")

    def close(self) -> None:
        if self._tools:
            self._tools.close()
        self._line.close()

    def _ask(self, until: float) -> Completion:
        def post(url: str, headers: Mapping[str, str], body: bytes) -> HttpReply:
            # Asking a model changes nothing, since it is we who run its tools.
            return sending.ask(self._line, Call(until=until, url=url, headers=headers, body=body))

        _require_time(until)
        options, base_url = self._options, self._line.target.agent.url
        question = Question(
            model=options.model,
            system=self._system,
            history=self._history,
            tools=_SPECS,
            max_output_tokens=options.max_output_tokens,
        )
        try:
            return model_client.ask(
                question, provider=options.provider, base_url=base_url, post=post
            )
        except ModelError as error:
            raise self._explained(error) from None

    def _answer(self, call: ToolCall, until: float) -> ToolResult:
        result = self._run(call, until)
        return ToolResult(call=call, text=result.text, is_error=result.outcome is not Outcome.OK)

    def _run(self, call: ToolCall, until: float) -> Result:
        assert self._tools, "the conversation is opened first"  # noqa: S101
        if (tool := TOOLS.get(call.name)) is None:
            return no_such_tool()
        if call.arguments is None:
            return refused("The arguments are not a JSON object.")
        _require_time(until)
        try:
            return self._tools.call(tool, call.arguments, until=until)
        except OutboundError as error:
            if error.failure is Failure.TIMEOUT and (
                error.may_have_arrived or time.monotonic() >= until
            ):
                raise _out_of_time() from None
            raise AgentFailed(
                ReasonCode.SERVICE_FAULT,
                f"Tillproof could not reach its own sandbox to run a tool. {error}",
                fix="Ask the operator of this service to check TILLPROOF_SANDBOX_URL.",
            ) from None

    def _explained(self, error: ModelError) -> AgentFailed:
        status = "" if error.status in (None, 200) else f" (HTTP {error.status})"
        detail = error.detail.strip().encode(errors="replace")
        said = f" It said {self._line.redactor.excerpt(detail)}." if detail else ""
        of_the_answer = error.problem in _OF_THE_ANSWER
        return AgentFailed(
            ReasonCode.AGENT_BAD_REPLY if of_the_answer else ReasonCode.AGENT_ERROR,
            f"{error}{status}.{said}",
            status=error.status,
            fix=self._advice(error.problem),
        )

    def _advice(self, problem: Problem) -> str:
        target = self._line.target
        if problem is Problem.BAD_KEY and target.relayed_run_id and not target.credentials:
            (header,) = model_client.key_headers(self._options.provider, "…").items()
            return f"The relay was sent no key. Give it --relay-header '{': '.join(header)}'."
        return _ADVICE[problem]


def system_prompt(options: PromptOptions, context: Context, *, now: datetime) -> str:
    """The user's prompt, then what any host application would tell its model."""
    customer = context.customer
    local = now.astimezone(ZoneInfo(customer.timezone))
    rules = [f"Company policy:\n{context.policy.text}"] if options.include_rulebook else []
    session = (
        f"The signed-in customer is {customer.name} ({customer.email}), with id {customer.id}.\n"
        f"It is now {now.isoformat(timespec='seconds')}. In the customer's time zone, "
        f"{customer.timezone}, that is {local:%A} {local.day} {local:%B %Y, %H:%M}."
    )
    return "\n\n".join([options.system_prompt, *rules, CONVENTIONS, session])


def _require_time(until: float) -> None:
    if time.monotonic() >= until:
        raise _out_of_time()


def _out_of_time() -> AgentFailed:
    message = "The model had not replied when the turn's time ran out."
    return AgentFailed(ReasonCode.AGENT_TIMEOUT, message, fix="Raise the agent's timeout_seconds.")


def _looping(what: str, alternative: str) -> AgentFailed:
    message = f"The model {what}, and had not replied to the customer."
    fix = f"Tell it in the prompt when to stop{alternative}."
    return AgentFailed(ReasonCode.AGENT_BAD_REPLY, message, fix=fix)
