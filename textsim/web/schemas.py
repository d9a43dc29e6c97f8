"""What several routes share: limits, kinds of argument, replies and errors."""

import json
import os
from typing import Annotated, Any, Literal, NotRequired, get_args

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import PydanticSerializationError, to_json
from typing_extensions import TypedDict

from textsim.choices import METRICS, ByVectors
from textsim.engine.read.sources import is_disk_path
from textsim.errors import FieldError, InputError, QueryLimitError, UnknownIdError
from textsim.report.snippets import Stretch
from textsim.where.conditions import split_filter

LONGEST_QUERY = 1000
MOST_HITS = 100
DEEPEST_OFFSET = 10_000

_LIMIT_CODES: dict[str, tuple["Code", str]] = {  # by pydantic's type of error, with its name for the limit
    "string_too_long": ("too_long", "max_length"),
    "too_long": ("too_many", "max_length"),
    "less_than_equal": ("too_large", "le"),
    "greater_than_equal": ("too_small", "ge"),
}


def _without_disk_path(written: str) -> str:
    field, _, value = split_filter(written)
    if is_disk_path(field, value):
        raise ValueError(f"{field} takes a name as its facet gives it, not a path on the server")
    return written


Code = Literal["field", "query_limit", "too_long", "too_many", "too_large", "too_small"]
Responses = dict[int | str, dict[str, Any]]  # for OpenAPI, by status
Id = Annotated[str, Field(max_length=4096)]
Filters = Annotated[
    list[
        Annotated[
            str, Field(max_length=LONGEST_QUERY, pattern=r"[^\s][\s\S]*[=<>]"), AfterValidator(_without_disk_path)
        ]
    ],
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
    """An error. `detail` names the cause and the fix in English, and the rest lets a client word it otherwise.

    `name` is the field of the metadata, or the parameter, at fault. `cell` is a stored value that cannot be compared.
    """

    detail: str
    code: NotRequired[Code]
    name: NotRequired[str]
    cell: NotRequired[str]
    limit: NotRequired[float]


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
        problem, first = Problem(detail="; ".join(faults)), error.errors()[0]
        if first["type"] in _LIMIT_CODES:
            code, limit = _LIMIT_CODES[first["type"]]
            problem |= {"code": code, "name": str(first["loc"][:2][-1]), "limit": first["ctx"][limit]}
        return Reply(problem, 422)
    if isinstance(error, FieldError):
        problem = Problem(detail=str(error), code="field", name=error.field)
        return Reply(problem if error.cell is None else problem | {"cell": error.cell[:80]}, 400)
    if isinstance(error, QueryLimitError):
        return Reply(Problem(detail=str(error), code="query_limit"), 400)
    status = 404 if isinstance(error, UnknownIdError) else 400 if isinstance(error, InputError) else 503
    return refusal(status, str(error))
