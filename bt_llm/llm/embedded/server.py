"""A child process with llama.cpp's server, and requests to that server's own API."""

import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from time import monotonic
from typing import Any

from bt_llm.errors import InvalidInputError, UnreachableError

SLOTS = 2  # prompts in memory at once: one to plan with, and one to look names up with

# A thread that waits for the others spins so many times and then sleeps. With OpenMP's default,
# it spins away the core that the thread it waits for needs, once another program is busy.
_SPINNING = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "0"}
# Half of the time to load a model goes into page faults, unless malloc asks for huge pages.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


class Rejected(UnreachableError):
    """The server answered with an error."""


class Server:
    """Runs a model with `context` tokens for each slot. A request may take up to `seconds`."""

    def __init__(self, file: Path, prefixes: Path, context: int, threads: int, seconds: float):
        self.context, self._seconds = context, seconds
        self.key = secrets.token_urlsafe()
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            self._process = subprocess.Popen(
                [sys.executable, str(Path(__file__).with_name("server_process.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=_SPINNING | _HUGE_PAGES | dict(os.environ),
                start_new_session=True,  # Ctrl-C at the terminal is for the engine alone
            )
            self.close = weakref.finalize(self, _stop, self._process)
            settings = {"model": file, "prefixes": prefixes, "key": self.key, "slots": SLOTS}
            settings |= {"context": context, "threads": threads}
            print(json.dumps(settings, default=str), file=self._process.stdin, flush=True)
            assert self._process.stdout is not None
            self.address = self._process.stdout.readline().strip()
            if not self.address:
                is_old_cpu = self._process.wait() == -signal.SIGILL
                self.close()
                log.seek(0)
                cause = "its wheel needs a CPU with AVX2" if is_old_cpu else log.readline().strip()
                raise InvalidInputError(f"{file}: llama.cpp cannot load it: {cause:.300}")

    def post(self, path: str, **body: Any) -> Any:
        """Return the server's answer."""
        with self._response(path, body) as response:
            return json.load(response)

    def stream(self, path: str, **body: Any) -> Generator[dict[str, Any], None, None]:
        """Yield each part of an answer as it comes. Closing the generator cancels the work."""
        deadline = monotonic() + self._seconds
        with self._response(path, body | {"stream": True}) as response:
            for line in response:
                if monotonic() > deadline:
                    raise TimeoutError
                if line.startswith(b"data: {"):
                    yield (part := _unless_error(json.loads(line.removeprefix(b"data: "))))
                    if part.get("stop"):
                        return
            raise ConnectionError

    @contextmanager
    def _response(self, path: str, body: dict[str, Any]) -> Iterator[HTTPResponse]:
        connection = HTTPConnection(self.address.removeprefix("http://"), timeout=self._seconds)
        try:
            with closing(connection):
                headers = {"Authorization": f"Bearer {self.key}"}
                connection.request("POST", path, json.dumps(body), headers)
                with connection.getresponse() as response:
                    if response.status != 200:
                        _unless_error(json.load(response))
                    yield response
        except TimeoutError:
            late = f"the embedded model did not answer within {self._seconds:g} s"
            raise UnreachableError(late) from None
        except (ConnectionError, HTTPException):
            lost = "the embedded model has stopped; it may have run out of memory"
            raise UnreachableError(lost) from None


def _unless_error(answer: dict[str, Any]) -> dict[str, Any]:
    if "error" in answer:
        raise Rejected(f"the embedded model answered: {answer['error']['message']:.300}")
    return answer


def _stop(process: "subprocess.Popen[str]") -> None:
    process.kill()
    process.communicate()
