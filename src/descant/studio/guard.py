"""What every request must pass, and the headers that every response carries."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from descant.limits import MIB, UPLOAD_BYTES

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


def refusal(method: str, path: str, headers: Headers) -> tuple[int, str] | None:
    """The status and reason with which to refuse a request, if any."""
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return 403, "the studio answers only as 127.0.0.1 or localhost. Open it under that name."
    own = f"http://{host}".lower()
    site = headers.get("sec-fetch-site", "none")
    foreign = headers.get("origin", own).lower() != own or site not in ("same-origin", "none")
    if foreign and (method not in ("GET", "HEAD") or path.startswith("/api")):
        return 403, "the studio takes requests from its own page only."
    if "transfer-encoding" in headers:
        return 411, "a request must state its length."
    if int(headers.get("content-length", 0)) > UPLOAD_BYTES:
        return 413, f"that is over the limit of {UPLOAD_BYTES // MIB} MiB. Split it into parts."
    return None


class Guard:
    """Keeps other sites out: neither a page of theirs nor a name of theirs reaches the studio."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self.app
        if scope["type"] == "http" and (
            refused := refusal(scope["method"], scope["path"], Headers(scope=scope))
        ):
            app = JSONResponse({"error": refused[1]}, refused[0])
        await app(scope, receive, with_headers)
