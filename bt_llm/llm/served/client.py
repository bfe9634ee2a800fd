"""A model behind any OpenAI-compatible server."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from time import monotonic, sleep
from typing import TypeVar
from urllib.parse import parse_qsl, quote

import openai

from bt_llm.errors import InvalidInputError, UnreachableError
from bt_llm.llm.model import ModelReply, ModelRequest, Scores
from bt_llm.llm.served.dialects import Dialect, NoCompletion, Ollama
from bt_llm.llm.served.errors import ServerError, raise_if_error
from bt_llm.llm.served.schemas import forms_of, without_nulls
from bt_llm.llm.served.scoring import Scorer
from bt_llm.llm.thoughts import may_start_with_thoughts

CONNECT_SECONDS = 5.0
_DEFAULT_PAUSES = (1, 2, 4, 8, 16)  # seconds, for a server that sends no Retry-After
_MAX_CHARACTERS_A_TOKEN = 5.5  # our prompts have 3 to 4
_MIN_CHARACTERS_A_TOKEN = 2

T = TypeVar("T")


class ServedModel:
    """The client of one model on one server. Each reply may take up to `seconds`."""

    def __init__(
        self,
        name: str,
        base_url: str | None,
        api_key: str,
        seconds: float,
        say: Callable[[str], None],
    ) -> None:
        self._name = name
        self._seconds = seconds
        self._say = say
        self._rejected_schemas: set[str] = set()
        self._client = _client_at(base_url)(
            api_key=api_key,
            max_retries=0,  # or it would wait out a hang three times
            timeout=openai.Timeout(seconds, connect=CONNECT_SECONDS),
        )
        root = str(self._client.base_url).rstrip("/").removesuffix("/v1")
        self._native = self._client.with_options(base_url=root)  # for a server's own API
        self._scorer = Scorer(self._client, self._native, name)

    def reply(self, request: ModelRequest) -> ModelReply:
        """Return the reply. A model that runs out of tokens as it thinks gets one more try."""
        with self._guarded_call() as dialect:
            reply = self._complete(request, dialect)
            if _ran_out_thinking(reply, dialect.limit_for(request)) and dialect.raise_token_limit():
                try:
                    reply = self._complete(request, dialect)
                except ServerError as error:
                    if not error.is_bad_request:
                        raise
                    dialect.reset_token_limit()  # the prompt fits, but not with such a reply
        if 0 < reply.tokens[0] < len(request.text) / _MAX_CHARACTERS_A_TOKEN:
            raise InvalidInputError(
                f"the server cut the prompt to {reply.tokens[0]:,} tokens. Give {self._name} a "
                "longer context there, as with OLLAMA_CONTEXT_LENGTH=16384"
            )
        return reply

    def score(self, request: ModelRequest, weights: Mapping[str, float]) -> Scores:
        """Return how likely some of the weighted texts are to come next."""
        with self._guarded_call():
            return self._retry_while_busy(lambda: self._scorer.score(request.text, weights))

    def digest(self) -> str:
        """Return a digest of the server's address, the model's name and what is listed under it."""
        with self._guarded_call() as dialect:
            ask = partial(self._client_for(dialect).get, dialect.list_path, cast_to=object)
            listing = None
            try:
                listing = self._retry_while_busy(ask)
            except ServerError as error:  # a server need not list its models
                if error.may_pass:
                    raise
        parts = [self._address.rstrip("/"), self._name, dialect.identity(listing)]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def is_small(self) -> bool:
        """Tell whether the server says that the model has few parameters."""
        with self._guarded_call() as dialect:
            return dialect.is_small

    def close(self) -> None:
        """Close the connection."""
        self._client.close()

    @property
    def _address(self) -> str:
        """The base URL, without the parts that may hold a secret."""
        return str(self._client.base_url.copy_with(userinfo=b"", query=None))

    def _client_for(self, dialect: Dialect) -> openai.OpenAI:
        return self._native if isinstance(dialect, Ollama) else self._client

    @cached_property
    def _dialect(self) -> Dialect:
        """The server's dialect. Asking for it also finds a hung server within seconds."""
        dialect = Dialect(self._name)
        with suppress(openai.APIStatusError, ValueError):  # any answer shows that it is alive
            probe = self._native.with_options(timeout=CONNECT_SECONDS)
            match probe.get("/api/version", cast_to=object):
                case {"version": str()}:
                    dialect = Ollama(self._name)
        # A chat may work where the list does not. llama.cpp answers 503 to both while it loads.
        with suppress(ServerError, openai.APIConnectionError, ValueError, RecursionError):
            probe = self._client_for(dialect).with_options(timeout=CONNECT_SECONDS)
            ask = partial(probe.get, dialect.list_path, cast_to=object)
            dialect.note_size(self._retry_while_busy(ask, only=503))
        return dialect

    @contextmanager
    def _guarded_call(self) -> Iterator[Dialect]:
        """Yield the dialect under a deadline, and turn the client's errors into ours."""
        # The client's own timeout is for silence, and some servers send blank lines as they hang.
        deadline = threading.Timer(self._seconds + 1, self._client.close)
        deadline.daemon = True
        deadline.start()
        try:
            yield self._dialect
        except openai.APIConnectionError as error:
            cause = "timed out" if self._client.is_closed() else error.__cause__ or error
            raise self._unreachable(f"does not answer ({cause})") from None
        except ServerError as error:
            if error.is_too_long:
                raise InvalidInputError(
                    f"the domain, the scene and the instruction are too long for {self._name}"
                ) from None
            raise self._unreachable(f"answered {error}") from None
        except NoCompletion:
            raise self._unreachable("sent something that is no chat completion") from None
        except (ValueError, RecursionError):
            raise self._unreachable("sent something that is no JSON") from None
        finally:
            deadline.cancel()

    def _complete(self, request: ModelRequest, dialect: Dialect) -> ModelReply:
        """Send the request with its schema, else with a looser form of it, else with none.

        A server seldom says that the schema is what it rejects, so only a success shows that.
        """
        rejected = []
        for form in forms_of(request.schema) if request.schema else ():
            if (text := json.dumps(form)) in self._rejected_schemas:
                continue
            try:
                reply = self._send(replace(request, schema=form), dialect)
            except ServerError as error:
                if error.is_too_long or not error.is_bad_request:
                    raise
                rejected.append(text)
                continue
            self._rejected_schemas.update(rejected)
            return (
                reply if form is request.schema else replace(reply, text=without_nulls(reply.text))
            )
        reply = self._send(replace(request, schema=None), dialect)
        if rejected:
            self._rejected_schemas.update(rejected)
            self._say("The server rejects the reply schema, so replies are only checked here.")
        return reply

    def _send(self, request: ModelRequest, dialect: Dialect) -> ModelReply:
        """Send the request, and again without each setting that the server rejects."""
        post = partial(self._client_for(dialect).post, dialect.path, cast_to=object)
        try:
            answer = self._retry_while_busy(
                lambda: raise_if_error(post(body=dialect.body(request)))
            )
        except ServerError as error:
            # OpenAI answers 403 where a model may not tell its probabilities.
            if error.is_too_long or not (error.is_bad_request or "logprobs" in error.details):
                raise
            if dialect.drop_rejected_setting(error.details):
                return self._send(request, dialect)
            if request.wants_one_word and dialect.drop_probabilities():
                return self._send(request, dialect)
            raise
        return dialect.reply(answer)

    def _retry_while_busy(self, send: Callable[[], T], only: int | None = None) -> T:
        """Return what `send` does, or raise the ServerError that does not pass with waiting.

        With `only`, no other status is waited out.
        """
        deadline, pauses = monotonic() + self._seconds, iter(_DEFAULT_PAUSES)
        while True:
            try:
                return send()
            except (openai.APIStatusError, ServerError) as raised:
                error = raised if isinstance(raised, ServerError) else ServerError.of(raised)
            pause = error.retry_after(default := next(pauses, 0))
            may_pass = error.may_pass and only in (None, error.status)
            if not (default and may_pass) or monotonic() + pause > deadline:
                raise error
            self._say(f"The model's server is busy ({error.status}). Waiting {pause:.0f} s.")
            sleep(pause)

    def _unreachable(self, what: str) -> UnreachableError:
        # Some servers quote a key or a URL back. A short key is a placeholder, and may be a word.
        query = (v for name, v in self._client.default_query.items() if name != "api-version")
        for secret in (self._client.api_key, *query):
            if isinstance(secret, str) and len(secret) > 8:
                what = what.replace(secret, "[key]").replace(quote(secret, safe=""), "[key]")
        return UnreachableError(f"the model {self._name} at {self._address} {what:.350}")


def _client_at(url: str | None) -> Callable[..., openai.OpenAI]:
    """Return the client's class for a URL, which may be a whole endpoint as Azure shows it."""
    address, _, rest = (url or "").partition("?")
    address, query = address.rstrip("/").removesuffix(Dialect.path), dict(parse_qsl(rest))
    if "/deployments/" in address and (version := query.get("api-version")):
        return partial(
            openai.AzureOpenAI, base_url=address, api_version=version, default_query=query
        )
    return partial(openai.OpenAI, base_url=address or None, default_query=query)


def _ran_out_thinking(reply: ModelReply, limit: int) -> bool:
    """Tell whether thoughts may have used up the tokens. Some servers show no trace of them."""
    is_short = len(reply.text) < limit * _MIN_CHARACTERS_A_TOKEN
    has_thoughts = reply.has_hidden_thoughts or may_start_with_thoughts(reply.text)
    return reply.cut_off and (is_short or has_thoughts)
