"""What a server means when it answers with an error."""

import re
from email.utils import parsedate_to_datetime
from time import time
from typing import Any

import openai

_BUSY = (429, 503, 529)
_PASSING = (408, 500, 502, 504, *range(520, 525))  # the last are Cloudflare's
_TOO_LONG = re.compile(
    r"exceed_context_size|context[ _]length|prompt is too long|input token count", re.IGNORECASE
)


class ServerError(Exception):
    """A server's error response, classified by its status and its text."""

    def __init__(self, status: int, body: Any, retry_after: str = "") -> None:
        self.status = status
        self._message = _message(body)
        fields = (body.get(key) for key in ("type", "code", "param") if isinstance(body, dict))
        self.details = " ".join(map(str, [*fields, self._message]))
        self._retry_after = retry_after

    @classmethod
    def of(cls, error: openai.APIStatusError) -> "ServerError":
        """Return the error for one of the client's. A gateway's web page is left out."""
        response = error.response
        is_page = isinstance(error.body, str) and error.body.lstrip().startswith("<")
        body = f"{response.reason_phrase} (a web page)" if is_page else error.body
        return cls(error.status_code, body, response.headers.get("Retry-After", ""))

    def __str__(self) -> str:
        wait = f" (it asks for a wait of {s:,.0f} s)" if (s := self.retry_after(0)) >= 1 else ""
        return f"{self.status}{wait}: {self._message}"

    @property
    def is_too_long(self) -> bool:
        """Whether the prompt exceeds the model's context."""
        return self.status not in _BUSY and bool(_TOO_LONG.search(self.details))

    @property
    def may_pass(self) -> bool:
        """Whether waiting may help. It will not for an empty account, which counts as busy."""
        is_final = self.is_too_long or self.is_bad_request or "insufficient_quota" in self.details
        return self.status in _BUSY + _PASSING and not is_final

    @property
    def is_bad_request(self) -> bool:
        """Whether the server rejects something in the request."""
        # llama.cpp and Ollama answer 500 to a schema that they cannot compile.
        is_bad_schema = self.status == 500 and re.search(r"schema|grammar|\bformat", self.details)
        return self.status in (400, 422) or bool(is_bad_schema)

    def retry_after(self, default: float) -> float:
        """Return the seconds to wait by the Retry-After header, which is a number or a date."""
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", self._retry_after):
            return float(self._retry_after)
        try:
            return max(0, parsedate_to_datetime(self._retry_after).timestamp() - time())
        except (ValueError, OverflowError):
            return default


def raise_if_error(answer: Any) -> Any:
    """Return an answer, unless it is an error with the status 200, as OpenRouter sends."""
    match answer:
        case {"error": {"code": code} as body} | {
            "choices": [{"error": {"code": code} as body}, *_]
        }:
            raise ServerError(int(code) if str(code).isdecimal() else 200, body)
    return answer


def _message(body: Any) -> str:
    """Return the message inside an error's body. Gemini wraps it in a list."""
    match body:
        case [inner, *_] | {"error": inner} | {"message": inner}:
            return _message(inner)
    return str(body)
