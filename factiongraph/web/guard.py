"""What every request passes before its body is read: the token, and the limit on its size."""

import hmac

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OPEN = ("/", "/docs", "/openapi.json")  # these describe the interface, and hold nothing of the study
ASSETS = "/assets"


class Guard:
    def __init__(self, app: ASGIApp, token: str, max_bytes: int, home: str) -> None:
        """The explorer's pages need no token: their address, `home`, is itself a secret."""
        self._home = home.encode()
        self._app, self._token, self._max_bytes = app, token.encode(), max_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, path, received = Headers(scope=scope), scope["path"], 0
        scheme, _, given = headers.get("authorization", "").partition(" ")
        allowed = scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode("latin-1"), self._token)
        allowed |= hmac.compare_digest(path.encode(errors="replace")[: len(self._home)], self._home)
        too_large = f"A request may have {self._max_bytes:,} bytes. Send it in parts, or serve with --max-megabytes."

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self._max_bytes:
                raise HTTPException(413, too_large)
            return message

        answer: ASGIApp = self._app
        if not allowed and path not in _OPEN and not path.startswith(f"{ASSETS}/"):
            detail = "Send the token as the header Authorization: Bearer TOKEN."
            detail = "This address is from an earlier start. Go to /" if path.startswith("/explore/") else detail
            answer = JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        elif int(headers.get("content-length", 0)) > self._max_bytes:
            answer = JSONResponse({"detail": too_large}, 413)
        await answer(scope, counted, send)
