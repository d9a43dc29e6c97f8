"""How answers and errors go over the wire."""

import json
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from typing_extensions import TypedDict

from textsim.errors import InputError, UnknownIdError
from textsim.report.snippets import Stretch

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class Reply(JSONResponse):
    """Routes return this ready-made: their `response_model` describes it, and the tests hold them to that."""

    def render(self, content: Any) -> bytes:
        # Half an emoji has no UTF-8 form, and this writes its JSON escape.
        return _encode(content).encode("utf-8", "backslashreplace")


class Problem(TypedDict):
    """The cause and the fix."""

    detail: str


class Piece(TypedDict):
    """Plain text, never markup."""

    text: str
    marked: bool


def pieces(stretches: list[Stretch]) -> list[Piece]:
    return [{"text": text, "marked": marked} for text, marked in stretches]


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem} for status in statuses}


def refusal(status: int, detail: str) -> Reply:
    return Reply(Problem(detail=detail), status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


async def explain_error(request: Request, error: Exception) -> Reply:
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, each['loc'][1:] or each['loc']))}: {each['msg']}" for each in error.errors()[:3])
        return refusal(422, "; ".join(faults))
    status = 404 if isinstance(error, UnknownIdError) else 400 if isinstance(error, InputError) else 503
    return refusal(status, str(error))
