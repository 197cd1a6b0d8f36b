"""What every request must pass, and the headers that every response carries."""

import re
from hmac import compare_digest

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from descant.limits import MIB, UPLOAD_BYTES

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob:; media-src blob:; "
    "object-src blob:; base-uri 'none'; frame-ancestors 'none'",
    "referrer-policy": "same-origin",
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
    """Keeps out other sites, other users, and a page whose work belongs in another folder.

    The page's own files are public. The token is not a cookie, which every port would be sent.
    """

    def __init__(self, app: ASGIApp, token: str, folder_id: str) -> None:
        self.app, self.token, self.folder_id = app, token, folder_id

    def _stranger(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        if not scope["path"].startswith("/api"):
            return None
        in_header = headers.get("authorization", "").removeprefix("Bearer ")
        given = in_header or QueryParams(scope["query_string"]).get("token", "")
        if not compare_digest(given.encode(), self.token.encode()):
            return 401, "this page lacks the studio's token. Open the address that it printed."
        if headers.get("x-descant-folder", self.folder_id) != self.folder_id:
            return 412, "the studio now runs in another folder."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self.app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            refused = refusal(scope["method"], scope["path"], headers)
            if refused := refused or self._stranger(scope, headers):
                app = JSONResponse({"error": refused[1]}, refused[0])
        await app(scope, receive, with_headers)
