"""The page on loopback. It can move a robot, so every request must prove where it is from."""

import json
import secrets
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from bt_llm.errors import Error, InvalidInputError
from bt_llm.language.files.documents import MAX_BYTES
from bt_llm.web.feed import Feed

_MAX_REQUEST_BYTES = 2 * MAX_BYTES  # a tree file, in base64
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class PageServer(ThreadingHTTPServer):
    """Serves the page at `url`, and with a controller also its news and commands."""

    def __init__(self, port: int, html: str, controller: Feed | None = None) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise InvalidInputError(f"cannot serve on port {port}: {error}") from None
        self.html, self.controller, self.token = html.encode(), controller, secrets.token_urlsafe()
        self.hosts = [f"{name}:{self.server_port}" for name in ("127.0.0.1", "localhost")]
        self.url = f"http://{self.hosts[0]}/?token={self.token}"


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    timeout = 60

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        if not self._authorize(query.get("token")):
            return
        if address.path == "/":
            self._send(HTTPStatus.OK, self.server.html, "text/html")
        elif address.path == "/news" and self.server.controller:
            since, version = (query.get(key, "") for key in ("since", "version"))
            is_number = since.isdecimal() and len(since) < 12
            self._reply(self.server.controller.news(int(since) if is_number else 0, version))
        else:
            self._reply({"error": "there is no such page"}, HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        if not self._authorize(None):
            return
        try:
            size = int(self.headers.get("Content-Length", ""))
            if not 0 <= size <= _MAX_REQUEST_BYTES:
                raise InvalidInputError(f"a file has at most {MAX_BYTES:,} bytes")
            fields = json.loads(self.rfile.read(size))
            if not (self.server.controller and isinstance(fields, dict)):
                raise InvalidInputError("there is no such command")
            reply = self.server.controller.handle(self.path.removeprefix("/"), fields)
        except (Error, ValueError, RecursionError) as error:
            self._reply({"error": str(error)}, HTTPStatus.BAD_REQUEST)
        else:
            self._reply(reply)

    def _authorize(self, token_in_address: str | None) -> bool:
        """Return whether the request has the token and comes from our page; if not, reply 403.

        Host gives away a name that was rebound to loopback, and Origin another site's page.
        """
        host, token = self.headers.get("Host"), self.headers.get("X-Token", token_in_address) or ""
        if (
            host in self.server.hosts
            and self.headers.get("Origin") in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(), self.server.token.encode())
        ):
            return True
        self._reply({"error": "open the address that bt-llm printed"}, HTTPStatus.FORBIDDEN)
        return False

    def _reply(self, data: Any, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send(status, json.dumps(data).encode(), "application/json")

    def _send(self, status: HTTPStatus, body: bytes, kind: str) -> None:
        headers = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        with suppress(OSError):  # the browser has gone, and will ask again
            self.send_response(status)
            for header in {**_HEADERS, **headers}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, because an address holds the token."""
