"""The application: the routes, the page's files, and the guard before them."""

import json
import re
from importlib import metadata
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles

from textsim.choices import LANGUAGES
from textsim.errors import InputError, TextsimError
from textsim.index import Index
from textsim.report.words import phrases
from textsim.validation import PathName
from textsim.web.compare import compare_routes
from textsim.web.documents import document_routes
from textsim.web.duplicates import duplicate_routes
from textsim.web.guard import Guard
from textsim.web.schemas import explain_error, problems
from textsim.web.search import add_search_routes

_PACKAGE = Path(__file__).parents[1]
_STATIC = _PACKAGE / "web" / "static"
# Python would ask Windows' registry, where other programs often make .js plain text, which no browser runs.
_MEDIA_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript", ".svg": "image/svg+xml"}


class _PageFiles(StaticFiles):
    def file_response(self, full_path: PathName, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        media_type = _MEDIA_TYPES.get(Path(full_path).suffix.lower(), "text/plain")
        response.headers["content-type"] = f"{media_type}; charset=utf-8"
        return response


def create_app(index: Index, *, token: str | None = None, writable: bool = False) -> FastAPI:
    """Make the ASGI application that serves an index's page and JSON API.

    Args:
        index: The documents to serve.
        token: What every API request must send as `Authorization: Bearer TOKEN`. Without one, the application is
            read-only and answers only on loopback.
        writable: Whether the API may add and delete documents, and replace the synonyms.

    Returns:
        An application for uvicorn, or to mount in your own.

    Raises:
        InputError: If it is writable without a token, or the token is not 16 or more ASCII characters without spaces.

    Example:
        >>> "/api/search" in create_app(Index()).openapi()["paths"]
        True
    """
    if writable and token is None:
        raise InputError("A writable server needs a token. Give one, such as secrets.token_urlsafe().")
    if token is not None and not re.fullmatch(r"[!-~]{16,}", token):
        raise InputError("A token needs at least 16 ASCII characters, without spaces. Choose a longer, random one.")
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="textsim", version=metadata.version("textsim"), docs_url=None, redoc_url=None)
    common = problems(400, 401, 403, 413, 422, 503)
    add_search_routes(app, index, common)
    for routes in (document_routes(index, writable), duplicate_routes(index), compare_routes(index)):
        app.include_router(routes, prefix="/api", responses=common)

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html", media_type="text/html")

    @app.get("/report.css", include_in_schema=False)
    def report_style() -> FileResponse:
        return FileResponse(_PACKAGE / "report" / "style.css", media_type="text/css")

    @app.get("/report.words.js", include_in_schema=False)
    def report_words() -> Response:
        known = json.dumps({language: phrases(language) for language in LANGUAGES})
        return Response(f"export default {known};", media_type="text/javascript")

    app.mount("/static", _PageFiles(directory=_STATIC))
    for error in (TextsimError, RequestValidationError):
        app.add_exception_handler(error, explain_error)
    app.add_middleware(Guard, token=token)
    if token is not None:
        _describe_token(app.openapi())
    return app


def _describe_token(description: dict[str, Any]) -> None:
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}]
