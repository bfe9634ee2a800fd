"""The request and answer formats of servers, with the settings that each turns out to accept."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from bt_llm.errors import RefusedError
from bt_llm.llm.model import CONTEXT_TOKENS, REPLY_TOKENS, TOKENS_LISTED, ModelReply, ModelRequest
from bt_llm.llm.thoughts import is_bare_answer

THINKING_TOKENS = 8_000  # for a model whose thoughts count against the limit
_WORD_TOKENS = 8
_SMALL = 10e9  # parameters
_UNITS = {"K": 1e3, "M": 1e6, "B": 1e9}
_OUT_OF_TOKENS = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_ABORTED = ("abort", "aborted", "error", "insufficient_system_resource")
_THOUGHT_KEYS = ("reasoning_content", "reasoning", "thinking")


class NoCompletion(Exception):
    """The server's answer is not a chat completion."""


class Dialect:
    """OpenAI's chat completions, which each server speaks with exceptions of its own."""

    path = "/chat/completions"
    list_path = "/models"
    _no_thinking: Mapping[str, Any] = {"chat_template_kwargs": {"enable_thinking": False}}

    def __init__(self, model: str) -> None:
        self._model = model
        self.is_small = False
        self._switches: dict[str, Any] = {}
        self._settings: dict[str, Any] = {"temperature": 0}
        self._limit_names = ["max_tokens", "max_completion_tokens"]  # the first is in use
        self.token_limit = REPLY_TOKENS
        self._probabilities: dict[str, Any] = {"logprobs": True, "top_logprobs": TOKENS_LISTED}

    def body(self, request: ModelRequest) -> dict[str, Any]:
        """Return the JSON body that asks for a reply."""
        body = {"model": self._model, "messages": request.messages, **self._settings}
        if request.schema:
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        body |= self._switches
        body |= self._probabilities if request.wants_one_word else {}
        return body | dict.fromkeys(self._limit_names[:1], self.limit_for(request))

    def limit_for(self, request: ModelRequest) -> int:
        """Return the tokens that a reply may have. A small model would go on after its one word."""
        is_brief = request.wants_one_word and self.is_small and self.token_limit == REPLY_TOKENS
        return _WORD_TOKENS if is_brief else self.token_limit

    def reply(self, answer: Any) -> ModelReply:
        """Return the reply in a server's answer, or raise RefusedError or NoCompletion."""
        match answer:
            case {"choices": [{"message": {"refusal": str(refusal)}}, *_]} if refusal:
                raise RefusedError(refusal)
            case {"choices": [{"finish_reason": str(end)}, *_]} if _is_filtered(end):
                raise RefusedError(f"the server withheld the model's reply ({end})")
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                tokens = _counts(answer.get("usage"), "prompt_tokens", "completion_tokens")
                is_cut = choice.get("finish_reason") in _OUT_OF_TOKENS + _ABORTED
                text = _answer(message)
                first = _first_tokens(_entries(choice.get("logprobs"), "content"))
                return ModelReply(text, is_cut, tokens, _has_thoughts(message), first)
        raise NoCompletion

    def note_size(self, listing: Any) -> None:
        """See whether the server's list of models says that this one is small.

        If so, it is run as an embedded one is, with no thinking.
        """
        self.is_small = any(0 < self._parameters(each) <= _SMALL for each in self._listed(listing))
        self._switches = dict(self._no_thinking) if self.is_small else {}

    def identity(self, listing: Any) -> list[Any]:
        """Return what the server's list of models tells of this one's weights.

        `root` is vLLM's and `meta` is llama.cpp's. Both give the present time as `created`.
        """
        return [[each.get(key) for key in ("id", "root", "meta")] for each in self._listed(listing)]

    def _listed(self, listing: Any) -> list[dict[str, Any]]:
        """Return the model's entries. llama.cpp answers to any name with its only model."""
        listed = _entries(listing, "data")
        return [each for each in listed if each.get("id") == self._model or len(listed) == 1]

    def _parameters(self, entry: Mapping[str, Any]) -> float:
        """Return the size that llama.cpp lists, or 0."""
        match entry:
            case {"meta": {"n_params": int(count)}}:
                return count
        return 0

    def drop_rejected_setting(self, error: str) -> bool:
        """Stop sending a setting that the error names, and tell whether there was one."""
        if any(name in error for name in self._limit_names[:1]):
            del self._limit_names[0]
            self.token_limit = THINKING_TOKENS if self._limit_names else self.token_limit
            return True
        for settings in (self._settings, self._switches):
            for name in [name for name in settings if re.search(rf"\b{name}\b", error)]:
                del settings[name]
                return True
        return False

    def drop_probabilities(self) -> bool:
        """Ask for no probabilities from now on, and tell whether that is a change."""
        asked, self._probabilities = self._probabilities, {}
        return bool(asked)

    def raise_token_limit(self) -> bool:
        """Allow replies that are long enough for thoughts, and tell whether that is a change."""
        had_room, self.token_limit = self.token_limit == THINKING_TOKENS, THINKING_TOKENS
        return not had_room

    def reset_token_limit(self) -> None:
        """Go back to the usual limit on a reply's length."""
        self.token_limit = REPLY_TOKENS


class Ollama(Dialect):
    """Ollama's own API, since its OpenAI-compatible one silently truncates a long prompt."""

    path = "/api/chat"
    list_path = "/api/tags"
    _no_thinking: Mapping[str, Any] = {"think": False}

    def body(self, request: ModelRequest) -> dict[str, Any]:
        return {
            "model": self._model,
            "messages": request.messages,
            "format": request.schema,
            "stream": False,
            "truncate": False,
            "options": {
                **self._settings,
                "num_ctx": CONTEXT_TOKENS,
                "num_predict": self.limit_for(request),
            },
            **self._switches,
            **(self._probabilities if request.wants_one_word else {}),
        }

    def reply(self, answer: Any) -> ModelReply:
        match answer:
            case {"message": dict(message)}:
                tokens = _counts(answer, "prompt_eval_count", "eval_count")
                is_cut = answer.get("done_reason") == "length" or answer.get("done") is False
                first = _first_tokens(_entries(answer, "logprobs"))
                return ModelReply(_answer(message), is_cut, tokens, _has_thoughts(message), first)
        raise NoCompletion

    def identity(self, listing: Any) -> list[Any]:
        return [each.get("digest") for each in self._listed(listing)]

    def _listed(self, listing: Any) -> list[dict[str, Any]]:
        names = (self._model.lower(), f"{self._model}:latest".lower())
        return [e for e in _entries(listing, "models") if str(e.get("name")).lower() in names]

    def _parameters(self, entry: Mapping[str, Any]) -> float:
        match entry:
            case {"details": {"parameter_size": str(text)}}:
                if size := re.fullmatch(r"(\d+(?:\.\d+)?)([KMB])", text):
                    return float(size[1]) * _UNITS[size[2]]
        return 0


def _entries(listing: Any, key: str) -> list[dict[str, Any]]:
    entries = listing.get(key) if isinstance(listing, dict) else None
    return [each for each in entries if isinstance(each, dict)] if isinstance(entries, list) else []


def _first_tokens(steps: list[dict[str, Any]]) -> dict[str, float]:
    """Return the probabilities of the likeliest tokens at a reply's first step."""
    return {
        str(each.get("token")): math.exp(min(each["logprob"], 0))
        for step in steps[:1]
        for each in _entries(step, "top_logprobs")
        if isinstance(each.get("logprob"), int | float)
    }


def _answer(message: Mapping[Any, Any]) -> str:
    """Return a message's content or, if it has none, the one other field that is an answer.

    Under a schema a model cannot close its thoughts, so vLLM, LM Studio and Ollama may take all for
    thoughts. Gateways that turn a schema into a tool hand back the tool's arguments.
    """
    if (content := _text(message.get("content"))).strip():
        return content
    calls = [each.get("function") for each in _entries(message, "tool_calls")]
    fields = [call.get("arguments") for call in calls if isinstance(call, dict)]
    fields += [message.get(key) for key in _THOUGHT_KEYS]
    answers = {text for text in map(_text, fields) if is_bare_answer(text)}
    return answers.pop() if len(answers) == 1 else content


def _text(content: Any) -> str:
    match content:
        case list(parts):
            return "".join(map(_text, parts))
        case str(text) | {"type": "text" | "output_text", "text": str(text)}:
            return text
        case dict() if "type" not in content:  # the server has parsed the JSON already
            return json.dumps(content, ensure_ascii=False)
    return ""


def _has_thoughts(message: Mapping[Any, Any]) -> bool:
    return any(message.get(key) for key in _THOUGHT_KEYS)


def _is_filtered(finish_reason: str) -> bool:
    return finish_reason.startswith(("content_filter", "refusal"))


def _counts(usage: Any, *keys: str) -> tuple[int, int]:
    counts = (usage.get(key) if isinstance(usage, dict) else 0 for key in keys)
    read, written = (count if isinstance(count, int) else 0 for count in counts)
    return read, written
