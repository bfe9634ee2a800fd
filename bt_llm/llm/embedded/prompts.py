"""A request as llama.cpp takes it: the tokens of its prompt, and a grammar for its reply."""

import json
from functools import cached_property

from bt_llm.llm.embedded.server import Server
from bt_llm.llm.model import Message, ModelRequest
from bt_llm.llm.thoughts import ends_thoughts

_MARK = "\u2063REPLY"  # no template changes it
_LATER_TURNS = Message(role="assistant", content=_MARK), Message(role="user", content="Go on.")
_NO_THINKING = {"enable_thinking": False}
_GRAMMAR = "%llguidance {}\nstart: "
_JSON_OPTIONS = {"whitespace_pattern": " ?", "lenient": True}  # a model spends tokens on more


class Prompts:
    """Writes requests in the chat template of the model with this file name."""

    def __init__(self, server: Server, name: str) -> None:
        self._server, self._switches = server, template_switches(name)

    def tokens(self, request: ModelRequest) -> list[int]:
        """Return the chat's tokens, up to where its answer starts with no thoughts before it.

        Some templates have no switch for that, but write an earlier answer without its thoughts.
        """
        first, *turns = request.messages
        messages = [Message(role=first["role"], content=first["content"] + self._switches), *turns]
        if not ends_thoughts(prompt := self._written(*messages)):
            as_earlier = self._written(*messages, *_LATER_TURNS).rpartition(_MARK)[0]
            # A template may move the system message to the last turn.
            prompt = as_earlier if first["content"].strip() in as_earlier else prompt
        return list(self._server.post("/tokenize", content=prompt, add_special=True)["tokens"])

    def grammar(self, request: ModelRequest) -> str:
        """Return the grammar that holds a reply to the request's pattern or schema, if any."""
        if request.pattern:
            pattern = request.pattern.replace("/", r"\/")
            return f"{_GRAMMAR}/{pattern}/ <[{self._end_of_turn}]>?"
        if request.schema:
            return _GRAMMAR + "%json " + json.dumps(request.schema | {"x-guidance": _JSON_OPTIONS})
        return ""

    @cached_property
    def _end_of_turn(self) -> int:
        """The token after an answer. llguidance allows one end token, and may pick another."""
        after = self._written(_LATER_TURNS[1], *_LATER_TURNS).rpartition(_MARK)[2]
        return int(self._server.post("/tokenize", content=after)["tokens"][0])

    def _written(self, *messages: Message) -> str:
        settings = {"messages": messages, "chat_template_kwargs": _NO_THINKING}
        return str(self._server.post("/apply-template", **settings)["prompt"])


def template_switches(name: str) -> str:
    """Return what to append to the system message of the model with this name."""
    # SmolLM3's template thinks aloud, and opens with a date that would spoil a saved prompt.
    return " /system_override /no_think" if "smollm3" in name.lower() else ""
