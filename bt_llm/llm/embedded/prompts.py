"""A request as llama.cpp takes it: the tokens of its prompt, and a grammar for its reply."""

import json

from bt_llm.llm.embedded.server import Server
from bt_llm.llm.model import Message, ModelRequest
from bt_llm.llm.thoughts import ends_thoughts

_MARK = "\u2063REPLY"  # no template changes it
_LATER_TURNS = Message(role="assistant", content=_MARK), Message(role="user", content="Go on.")
_NO_THINKING = {"enable_thinking": False}
_GRAMMAR = "%llguidance {}\nstart: "
_JSON_OPTIONS = {"whitespace_pattern": " ?", "lenient": True}  # a model spends tokens on more


def prompt_tokens(request: ModelRequest, server: Server, switches: str) -> list[int]:
    """Return the chat's tokens, up to where its answer starts with no thoughts before it.

    Some templates have no switch for that, but they write an earlier answer without its thoughts.
    """
    first, *turns = request.messages
    messages = [Message(role=first["role"], content=first["content"] + switches), *turns]

    def written(*more: Message) -> str:
        settings = {"messages": [*messages, *more], "chat_template_kwargs": _NO_THINKING}
        return str(server.post("/apply-template", **settings)["prompt"])

    if not ends_thoughts(prompt := written()):
        as_earlier = written(*_LATER_TURNS).rpartition(_MARK)[0]
        # A template may move the system message to the last turn.
        prompt = as_earlier if first["content"].strip() in as_earlier else prompt
    return list(server.post("/tokenize", content=prompt, add_special=True)["tokens"])


def grammar(request: ModelRequest, server: Server) -> str:
    """Return the grammar that holds a reply to the request's pattern or schema, if it has one."""
    if request.pattern:
        pattern = request.pattern.replace("/", r"\/")
        return f"{_GRAMMAR}/{pattern}/ <[{_end_of_turn(server)}]>?"
    if request.schema:
        return _GRAMMAR + "%json " + json.dumps(request.schema | {"x-guidance": _JSON_OPTIONS})
    return ""


def _end_of_turn(server: Server) -> int:
    """Return the token after an answer. llguidance allows one end token, and may pick another."""
    chat = server.post("/apply-template", messages=[_LATER_TURNS[1], *_LATER_TURNS])["prompt"]
    return int(server.post("/tokenize", content=chat.rpartition(_MARK)[2])["tokens"][0])
