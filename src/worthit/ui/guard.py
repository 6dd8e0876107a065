"""Who may use the app. It can start commands, so every request has to come from its owner's own browser."""

import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; connect-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "private, no-cache",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # Under no-referrer, a form's Origin would be "null".
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, port: int) -> None:
        self.token = secrets.token_urlsafe(24)
        self.launch_token: str | None = secrets.token_urlsafe(24)
        """Works once. It goes on a browser's command line, which other users of the machine can read."""
        self._cookie = f"worthit-{port}"  # A browser shares cookies between ports.

    async def __call__(self, request: Request, serve: Callable[[Request], Awaitable[Response]]) -> Response:
        response = self._turn_away(request) or await serve(request)
        response.headers.update(_HEADERS)
        return response

    def _turn_away(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        name, _, port = host.partition(":")
        # Any port will do, so that a tunnel may have another.
        if name not in _LOOPBACK_NAMES or (port and not port.isdecimal()):
            return _refusal("worthit answers only at 127.0.0.1 and localhost.")
        own_origin, reads = f"http://{host}", request.method in ("GET", "HEAD")
        if request.headers.get("origin", own_origin if reads else None) != own_origin:
            return _refusal("This request did not come from one of worthit's own pages.")
        is_known = _same(request.cookies.get(self._cookie), self.token)
        if reads and "token" in request.query_params and (self._redeem(request.query_params["token"]) or is_known):
            return self._admit(request, own_origin)
        return None if is_known else _refusal("Open the complete address that `worthit ui` printed, with its token.")

    def _redeem(self, token: str) -> bool:
        if _same(token, self.launch_token):
            self.launch_token = None
            return True
        return _same(token, self.token)

    def _admit(self, request: Request, origin: str) -> Response:
        """Moves the token out of the address bar and into a cookie."""
        rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        response = RedirectResponse(f"{origin}{request.url.path}{'?' * bool(rest)}{rest}", 303)
        response.set_cookie(self._cookie, self.token, httponly=True, samesite="lax")
        return response


def _same(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and secrets.compare_digest(given.encode(), secret.encode()))


def _refusal(reason: str) -> Response:
    return PlainTextResponse(reason, 403)
