"""What several routes share: limits, kinds of argument, replies and errors."""

import json
import os
from typing import Annotated, Any, get_args

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import PydanticSerializationError, to_json
from typing_extensions import TypedDict

from textsim.choices import METRICS, ByVectors
from textsim.errors import InputError, UnknownIdError
from textsim.report.snippets import Stretch

LONGEST_QUERY = 1000
MOST_HITS = 100
DEEPEST_OFFSET = 10_000

Responses = dict[int | str, dict[str, Any]]  # for OpenAPI, by status
Id = Annotated[str, Field(max_length=4096)]
Filters = Annotated[
    list[Annotated[str, Field(max_length=LONGEST_QUERY, pattern=r"[^\s][\s\S]*[=<>]")]],
    Field(max_length=32, description="Conditions on metadata, such as `label=경제` or `rating>=8`. All must hold."),
]


class Strict(BaseModel):
    """A body in which a misspelt name or a wrong type is an error."""

    model_config = ConfigDict(extra="forbid", strict=True)


def metrics_on_offer(has_vectors: bool) -> list[str]:
    return [name for name in METRICS if has_vectors or name not in get_args(ByVectors)]


class Reply(JSONResponse):
    """A JSON reply that skips FastAPI's validation. A route's `response_model` describes it, as tests check."""

    def render(self, content: object) -> bytes:
        try:
            return to_json(content)
        except PydanticSerializationError:  # half an emoji has no UTF-8 form, only a JSON escape
            return json.dumps(content, allow_nan=False).encode()


class Problem(TypedDict):
    """An error. `detail` names the cause and the fix."""

    detail: str


class Piece(TypedDict):
    """Plain text, never markup."""

    text: str
    marked: bool


def pieces(stretches: list[Stretch]) -> list[Piece]:
    return [{"text": text, "marked": marked} for text, marked in stretches]


def file_name(path: str | None) -> str | None:
    """A file's name without its folder, which clients must not learn."""
    return path and os.path.basename(path)


def problems(*statuses: int) -> Responses:
    """Describe error replies with these statuses, for OpenAPI."""
    return {status: {"model": Problem} for status in statuses}


def refusal(status: int, detail: str) -> Reply:
    return Reply(Problem(detail=detail), status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


async def explain_error(request: Request, error: Exception) -> Reply:
    """Turn an exception into a reply with its status and message."""
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, each['loc'][1:] or each['loc']))}: {each['msg']}" for each in error.errors()[:3])
        return refusal(422, "; ".join(faults))
    status = 404 if isinstance(error, UnknownIdError) else 400 if isinstance(error, InputError) else 503
    return refusal(status, str(error))
