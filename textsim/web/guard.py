"""Who may ask, and how much they may send."""

import functools
import ipaddress
import re
import secrets

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from textsim.web.schemas import Reply, refusal

LARGEST_BODY = 4 * 2**20
_TOO_LARGE = f"A request can carry at most {LARGEST_BODY // 2**20} MiB. Send it in parts."
_HOST = re.compile(r"(?:\[([0-9a-f:]+)\]|([\w.-]+))(?::\d+)?", re.ASCII | re.IGNORECASE)
_SAFEGUARDS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


@functools.lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """Middleware that checks who asks, limits the size of bodies, and adds security headers.

    Without a token, only this machine is served, under its loopback names. With one, all of /api/ needs it.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0

        async def receive_limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > LARGEST_BODY:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_SAFEGUARDS]
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive_limited, send_guarded)

    def _refusal(self, scope: Scope) -> Reply | None:
        headers = {name: value.decode("latin-1") for name, value in reversed(scope["headers"])}  # the first counts
        host, is_api = headers.get(b"host", ""), scope["path"].removeprefix(scope["root_path"]).startswith("/api/")
        if self._token is None:
            # A foreign name that resolves to loopback would let its site read the index.
            name, client = _HOST.fullmatch(host), scope.get("client")
            if not (name and is_loopback(name[1] or name[2]) and client and is_loopback(client[0])):
                return refusal(403, "This server answers only at localhost. Give it a token for any other address.")
        is_foreign = headers.get(b"origin") not in (None, f"http://{host}", f"https://{host}")
        if is_foreign or (is_api and headers.get(b"sec-fetch-site") in ("cross-site", "same-site")):
            return refusal(403, "Pages of other sites cannot use this server. Open its own page.")
        if self._token is not None and is_api:
            scheme, _, given = headers.get(b"authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode(), self._token.encode()):
                return refusal(401, "This server needs its token. Send the header Authorization: Bearer TOKEN.")
        return None
