"""Between our terms and pydantic-ai's."""

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from tillproof.infra.model_client.errors import ModelError, Problem
from tillproof.infra.model_client.messages import Completion, Entry, Question, ToolCall, ToolResult
from tillproof.infra.model_client.providers import Provider

_ENDINGS = {
    "length": Problem.TRUNCATED,
    "content_filter": Problem.REFUSED,
    "error": Problem.PROVIDER_FAILED,
}
# The providers' own words, where the library has none.
_OTHER_ENDINGS = {
    **dict.fromkeys(
        ("incomplete", "in_progress", "queued", "max_messages", "pause_turn", "model_length"),
        Problem.TRUNCATED,
    ),
    **dict.fromkeys(("error", "abort"), Problem.PROVIDER_FAILED),
}


def messages_of(question: Question, provider: Provider) -> list[ModelMessage]:
    system = _encodable(question.system)
    return [_message(entry, system, provider) for entry in question.history]


def settings_of(question: Question) -> ModelSettings:
    return {"max_tokens": question.max_output_tokens} if question.max_output_tokens else {}


def parameters_of(question: Question, provider: Provider) -> ModelRequestParameters:
    tools = [
        # A strict schema has no optional arguments.
        ToolDefinition(
            name=it.name, description=it.description, parameters_json_schema=it.schema, strict=False
        )
        for it in question.tools
    ]
    # Anthropic takes only strict schemas, and only for some of its models.
    if question.answer_schema is None or provider is Provider.ANTHROPIC:
        return ModelRequestParameters(function_tools=tools)
    answer = OutputObjectDefinition(question.answer_schema, name="answer", strict=False)
    return ModelRequestParameters(function_tools=tools, output_mode="native", output_object=answer)


def completion_from(response: ModelResponse, *, status: int) -> Completion:
    """Raises ModelError unless the answer is whole, and says or does something."""
    text, details = response.text or "", response.provider_details or {}
    tokens = max(0, response.usage.total_tokens)
    problem = _ENDINGS.get(response.finish_reason or "")
    if problem := problem or _OTHER_ENDINGS.get(details.get("finish_reason", "")):
        detail = str(details.get("refusal") or text)
        raise ModelError(problem, status=status, detail=detail, tokens=tokens)
    if not (response.tool_calls or text.strip()):
        raise ModelError(Problem.EMPTY, status=status, tokens=tokens)
    calls = [_call(it) for it in response.tool_calls]
    return Completion(text=text, calls=calls, whole=response, tokens=tokens)


def _message(entry: Entry, system: str, provider: Provider) -> ModelMessage:
    if isinstance(entry, Completion):
        return entry.whole
    if isinstance(entry, str):
        return ModelRequest([UserPromptPart(_encodable(entry))], instructions=system)
    return ModelRequest([_result(it, provider) for it in entry], instructions=system)


def _result(result: ToolResult, provider: Provider) -> ToolReturnPart:
    # Only Anthropic has a flag for it. For the others, the library would rewrite the text.
    flagged = result.is_error and provider is Provider.ANTHROPIC
    call, text = result.call, _encodable(result.text)
    return ToolReturnPart(call.name, text, call.id, outcome="failed" if flagged else "success")


def _encodable(text: str) -> str:
    """The SDKs raise on a lone surrogate."""
    return text.encode(errors="replace").decode()


def _call(part: ToolCallPart) -> ToolCall:
    try:
        arguments = part.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        arguments = None
    return ToolCall(id=part.tool_call_id, name=part.tool_name, arguments=arguments)
