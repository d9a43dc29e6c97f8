"""A short way to the routes that every keystroke calls: FastAPI takes longer to read a request than they to answer."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from textsim.errors import TextsimError
from textsim.web.schemas import Reply, explain_error

# For each path, the model of its query string and the function that FastAPI would call with that.
Routes = Mapping[str, tuple[type[BaseModel], Callable[[Any], Awaitable[Reply]]]]


class Shortcut:
    """Takes valid requests only. FastAPI has the same routes, describes them, and says what is wrong with the rest."""

    def __init__(self, app: ASGIApp, routes: Routes) -> None:
        self._app, self._routes = app, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self._reply(scope) or self._app)(scope, receive, send)

    async def _reply(self, scope: Scope) -> Reply | None:
        if scope.get("method") != "GET" or (path := route_path(scope)) not in self._routes:
            return None
        model, answer = self._routes[path]
        pairs = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
        values: dict[str, Any] = dict(pairs)
        if "where" in values:  # the one parameter that may be repeated
            values["where"] = [value for name, value in pairs if name == "where"]
        try:
            asked = model.model_validate(values)
        except ValidationError:
            return None
        try:
            return await answer(asked)
        except TextsimError as error:
            return await explain_error(None, error)


def route_path(scope: Scope) -> str:
    return str(scope["path"].removeprefix(scope["root_path"]))
