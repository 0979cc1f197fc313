from typing import Any

from fastapi import APIRouter

from tillproof.core.documents import json_schema
from tillproof.hooks.messages import HookAnswer, HookRequest

router = APIRouter(prefix="/schemas/hooks", tags=["Agents"])


@router.get("/request.json")
def get_hook_request_schema() -> dict[str, Any]:
    """The JSON Schema of what an agent's hooks are sent. It needs no key."""
    return json_schema(HookRequest)


@router.get("/answer.json")
def get_hook_answer_schema() -> dict[str, Any]:
    """The JSON Schema of what they answer. It needs no key."""
    return json_schema(HookAnswer)
