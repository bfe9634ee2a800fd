"""A model behind any OpenAI-compatible server."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from bt_llm.errors import InvalidInputError, RefusedError, UnreachableError
from bt_llm.llm.scoring import NoProbabilities, Scorer
from bt_llm.planners.model import Reply, Request, Scores

CONNECT_SECONDS = 5.0
MAX_REPLY_TOKENS = 700


class ServedModel:
    def __init__(
        self,
        name: str,
        base_url: str | None,
        api_key: str,
        seconds: float,
        *,
        embedded: bool = False,
    ) -> None:
        self._name = name
        self._sampling: dict[str, Any] = {"temperature": 0, "max_tokens": MAX_REPLY_TOKENS}
        self._answered = False
        self.timings: dict[str, float] = {}  # of the last reply; llama.cpp alone reports them
        self.client = openai.OpenAI(
            base_url=base_url,
            api_key=api_key,
            max_retries=0,
            timeout=openai.Timeout(seconds, connect=CONNECT_SECONDS),
            # No proxy may come between us and our own process.
            http_client=openai.DefaultHttpxClient(trust_env=not embedded),
        )
        self._scorer = Scorer(self.client, name)

    def reply(self, request: Request) -> Reply:
        with self._calling():
            completion = self._create(request)
        # The SDK does not validate what it receives.
        try:
            choice = completion.choices[0]
            refusal, text = choice.message.refusal, choice.message.content
        except (AttributeError, IndexError, TypeError):
            raise self._unreachable("sent something that is no chat completion") from None
        self.timings = getattr(completion, "timings", {})
        if refusal:
            raise RefusedError(refusal)
        usage = (
            getattr(completion.usage, f"{part}_tokens", 0) for part in ("prompt", "completion")
        )
        read, written = (count if isinstance(count, int) else 0 for count in usage)
        return Reply(str(text or ""), choice.finish_reason == "length", (read, written))

    def score(self, request: Request, weights: Mapping[str, float]) -> Scores:
        try:
            with self._calling():
                return self._scorer.score(request.text, weights)
        except NoProbabilities:
            raise InvalidInputError(
                f"the server of {self._name} does not tell the probability of a given text, which "
                "this planner needs. The embedded model, llama.cpp and vLLM do"
            ) from None

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            self._knock()
            yield
        except openai.APIConnectionError as error:
            raise self._unreachable(f"does not answer ({error.__cause__ or error})") from None
        except openai.APIStatusError as error:
            if error.type == "exceed_context_size_error" or error.code == "context_length_exceeded":
                raise InvalidInputError(
                    f"the domain, the scene and the instruction are too long for {self._name}"
                ) from None
            detail = error.body.get("message") if isinstance(error.body, dict) else error.body
            raise self._unreachable(f"answered {error.status_code}: {detail!s:.300}") from None
        except ValueError:
            raise self._unreachable("sent something that is no JSON") from None

    def _knock(self) -> None:
        """Tell a hung server from a slow model in seconds. Any answer at all will do."""
        if not self._answered:
            with suppress(openai.APIStatusError):
                self.client.with_options(timeout=CONNECT_SECONDS).models.with_raw_response.list()
            self._answered = True

    def _create(self, request: Request) -> ChatCompletion:
        options: dict[str, Any] = {"model": self._name, "messages": request.messages}
        if request.schema:
            options["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": request.schema},
            }
        try:
            completion: ChatCompletion = self.client.chat.completions.create(
                **options, **self._sampling
            )
        except openai.BadRequestError as error:
            if str(error.param) not in self._sampling:
                raise
            self._sampling = {}  # reasoning models take neither setting
            return self._create(request)
        return completion

    def _unreachable(self, what: str) -> UnreachableError:
        url = self.client.base_url.copy_with(userinfo=b"", query=None)
        # Some servers quote a rejected key back. A short one is a placeholder, and may be a word.
        if len(self.client.api_key) > 8:
            what = what.replace(self.client.api_key, "[key]")
        return UnreachableError(f"the model {self._name} at {url} {what}")

    def close(self) -> None:
        self.client.close()
