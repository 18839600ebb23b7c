"""What every request must show, and the headers that every answer gets.

Other accounts on this computer, and any page that is open in the browser, can reach loopback.
"""

import secrets
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from markersift.api.interface import MOST_BYTES

LOOPBACK = "127.0.0.1"
_FORM_BYTES = 1_000_000  # room for a form's other fields, beside its files
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "cache-control": "no-store",  # patients' data stay out of the browser's cache
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",  # with none, a form's own Origin would be "null"
    "x-content-type-options": "nosniff",
}
_NO_KEY = (
    "Open the address that markersift printed when you started it, with its token. The address "
    "changes at each start. Your studies are kept."
)
_TOO_LARGE = (
    f"That is larger than the limit of {MOST_BYTES / 1e9:g} GB, and was not read. Go back, and "
    "add a smaller file. What you had set is kept."
)


class Keys:
    """The secrets of one start of the app.

    Other accounts can see the command that opens the browser, so that has a token of its own,
    which works once. A browser sends a cookie to every port of a host, but only under its path. So
    the pages are under a random ``root``, which only a request with a token or the cookie learns.
    """

    def __init__(self) -> None:
        self.printed = secrets.token_urlsafe(24)
        self.for_browser: str | None = secrets.token_urlsafe(24)
        self.cookie = secrets.token_urlsafe(24)
        self.root = f"/{secrets.token_hex(12)}"

    def accept(self, token: str) -> bool:
        """Return whether a token is one of these, and use up the one for the browser."""
        if self.for_browser is not None and _same(token, self.for_browser):
            self.for_browser = None
            return True
        return _same(token, self.printed)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


class Guard:
    """Wraps the whole app, so that no path is served without the checks.

    ``refuse`` makes the answer from a status, a message and, if it may be shown, the root.
    """

    def __init__(
        self, app: ASGIApp, port: int, keys: Keys, refuse: Callable[..., Response]
    ) -> None:
        self._app = app
        self._keys = keys
        self._refuse = refuse
        suffix = "" if port == 80 else f":{port}"
        self._hosts = (f"{LOOPBACK}{suffix}", f"localhost{suffix}")
        self._cookie = f"markersift-{port}"  # a browser does not keep cookies apart by port

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse a request, or pass it on."""
        request = Request(scope)
        refusal = self._from_elsewhere(request)
        has_token = not refusal and self._keys.accept(request.query_params.get("token", ""))
        has_cookie = _same(request.cookies.get(self._cookie, ""), self._keys.cookie)
        if not refusal and not has_token and not has_cookie:
            refusal = self._refuse(403, _NO_KEY)
        refusal = refusal or self._too_large(request)
        root = self._keys.root
        # The address with the token lacks the root, as other accounts can see the browser's.
        scope = {**scope, "root_path": root, "path": root + scope["path"].removeprefix(root)}

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if has_token:
                    cookie = f"{self._cookie}={self._keys.cookie}; Path={root}/"
                    headers.append("set-cookie", f"{cookie}; HttpOnly; SameSite=Strict")
            await send(message)

        await (refusal or self._app)(scope, receive, with_headers)

    def _from_elsewhere(self, request: Request) -> Response | None:
        """Refuse a request for another host's name, and one that another page has made."""
        host = request.headers.get("host", "")
        if host not in self._hosts:
            return self._refuse(400, "markersift answers only at the address that it printed.")
        origin = request.headers.get("origin")
        is_reading = request.method in ("GET", "HEAD")
        if origin != f"http://{host}" and not (origin is None and is_reading):
            return self._refuse(403, "markersift takes requests only from its own pages.")
        return None

    def _too_large(self, request: Request) -> Response | None:
        """Refuse a body by its stated length, before any of it is read."""
        if "transfer-encoding" in request.headers:
            return self._refuse(411, "An upload must state its length.")
        if int(request.headers.get("content-length", 0)) > MOST_BYTES + _FORM_BYTES:
            return self._refuse(413, _TOO_LARGE, self._keys.root)
        return None
