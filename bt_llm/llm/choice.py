"""Turns a model's name, path or URL into a served or an embedded model."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from bt_llm.errors import InvalidInputError, UnreachableError
from bt_llm.language.files.documents import file_digest
from bt_llm.llm.embedded.distilled import model_at
from bt_llm.llm.embedded.model import EmbeddedModel
from bt_llm.llm.embedded.store import DEFAULT_MODEL, fetch, fetch_encoder, files_of
from bt_llm.llm.model import (
    MAX_THINGS_SERVED,
    ModelKind,
    ModelReply,
    ModelRequest,
    Scores,
    ScoringModel,
)

if TYPE_CHECKING:
    from bt_llm.llm.embedded.encoder import Encoder
    from bt_llm.llm.served.client import ServedModel

SERVED_SECONDS = 300.0
EMBEDDED_SECONDS = 1800.0  # a slow CPU takes minutes to read a prompt for the first time

_MAX_THREADS = 512  # as in llama.cpp
_HUB_REFERENCE = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.gguf)((/\w[\w.-]*)+\.gguf)?")
_URL = re.compile(r"https?://([^\s/@]+@)?([\w.-]+|\[[\da-fA-F:]+\])(:(?P<port>\d{1,5}))?([/?]\S*)?")

Say = Callable[[str], None]  # shows a line of progress to the user


class OpenModel(ScoringModel, Protocol):
    """A model that is loaded or connected."""

    def close(self) -> None:
        """Stop the model's process, or close the connection."""


class Choice(NamedTuple):
    """How to open a model, and what is known of it before it is opened."""

    open: Callable[[], OpenModel]
    kind: ModelKind  # a served model may yet turn out to be small
    digest: Callable[[], str]  # changes when the model does, so that `eval` mixes no results
    distilled_for: str | None = None  # the digest of a domain


class LazyModel:
    """A model that is opened on first use, so that running a ready tree needs none."""

    def __init__(
        self,
        name: str | None,
        base_url: str | None,
        say: Say,
        seconds: float | None = None,
        threads: int | None = None,
    ) -> None:
        self._open, self._kind, self.digest, self.distilled_for = choose(
            name, base_url, say, seconds, threads
        )
        self._say = say
        self._opening = threading.Lock()  # an abandoned request may still be opening it
        self._model: OpenModel | None = None

    @cached_property
    def model_kind(self) -> ModelKind:
        """What decides how the model is prompted."""
        if self._kind != "served":
            return self._kind
        with self._opened() as model:
            return "small_served" if cast("ServedModel", model).is_small() else "served"

    def reply(self, request: ModelRequest) -> ModelReply:
        """Open the model if need be, and return its reply."""
        with self._opened() as model:
            return model.reply(request)

    def score(self, request: ModelRequest, weights: Mapping[str, float]) -> Scores:
        """Open the model if need be, and return its scores."""
        with self._opened() as model:
            return model.score(request, weights)

    def similarities(self, text: str, others: Sequence[str]) -> list[float] | None:
        """Return how alike the texts are, if there is an encoder on this machine to tell."""
        if self.model_kind == "served" and len(others) <= MAX_THINGS_SERVED:
            return None  # so that it needs no download
        return self._encoder.similarities(text, others) if self._encoder else None

    @cached_property
    def _encoder(self) -> "Encoder | None":
        """It may be missing, since a model's own file must work offline."""
        from bt_llm.llm.embedded.encoder import Encoder  # slow to import

        try:
            return Encoder(fetch_encoder(self._say))
        except (UnreachableError, InvalidInputError) as error:
            self._say(f"Names will take longer to look up, as bt-llm {error}")
            return None

    @contextmanager
    def _opened(self) -> Iterator[OpenModel]:
        with self._opening:
            self._model = model = self._model or self._open()
        try:
            yield model
        except UnreachableError:
            if self._model is model:
                self.close()  # so that the next request starts afresh
            raise

    def close(self) -> None:
        """Close the model if it is open. The next request opens it again."""
        if self._model:
            self._model.close()
        self._model = None


def choose(
    name: str | None, base_url: str | None, say: Say, seconds: float | None, threads: int | None
) -> Choice:
    """Return how to open the named model, with `seconds` for each reply, or reject the settings."""
    if threads is not None and not (type(threads) is int and 1 <= threads <= _MAX_THREADS):
        raise InvalidInputError(f"threads is a whole number from 1 to {_MAX_THREADS}")

    def embedded(weights: Callable[[], Path], distilled_for: str | None = None) -> Choice:
        load = partial(EmbeddedModel, say=say, seconds=seconds or EMBEDDED_SECONDS, threads=threads)
        kind: ModelKind = "distilled" if distilled_for else "embedded"

        def digest() -> str:
            return "".join(map(file_digest, files_of(weights())))

        return Choice(lambda: load(files_of(weights())[0]), kind, digest, distilled_for)

    def served(name: str, url: str | None, key: str) -> Choice:
        if threads:
            raise InvalidInputError("threads are for an embedded model, and this one is served")
        connect = partial(_connect, name, url, key, seconds or SERVED_SECONDS, say)

        def digest() -> str:
            with closing(connect()) as model:
                return model.digest()

        return Choice(connect, "served", digest)

    if name is None:
        if base_url:
            raise InvalidInputError("a base URL needs the name of the served model too (--model)")
        return embedded(lambda: fetch(DEFAULT_MODEL, say))
    file = Path(os.path.expanduser(name))
    if not base_url and os.path.exists(file):
        weights, digest = model_at(file)
        return embedded(lambda: weights, digest)
    is_a_file = name.endswith(".gguf") or name.startswith((".", "~", os.sep))
    if url := base_url or (None if is_a_file else os.environ.get("OPENAI_BASE_URL")):
        if not (parts := _URL.fullmatch(url)) or int(parts["port"] or 0) > 65535:
            raise InvalidInputError("the base URL must look like http://localhost:11434/v1")
        return served(name, url, _api_key() or "none")
    if _HUB_REFERENCE.fullmatch(name):
        return embedded(lambda: fetch(name, say))
    if is_a_file or os.sep in name:
        raise InvalidInputError(f"{name}: no such model file. If it is served, give --base-url")
    if not (key := _api_key()):
        raise InvalidInputError(
            f"the model {name!r} is no file and no hub reference (owner/name). "
            "For a served model, give --base-url, or set OPENAI_API_KEY to use OpenAI"
        )
    return served(name, None, key)


def _api_key() -> str:
    """Return OPENAI_API_KEY, unless the HTTP client would reject it and show it in its error."""
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InvalidInputError("OPENAI_API_KEY holds a character that no key has")
    return key


def _connect(name: str, url: str | None, key: str, seconds: float, say: Say) -> "ServedModel":
    from bt_llm.llm.served.client import ServedModel  # slow to import

    return ServedModel(name, url, key, seconds, say)
