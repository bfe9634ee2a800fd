"""A request as llama.cpp takes it: the tokens of its prompt, and a grammar for its reply."""

import json
from typing import Any

from bt_llm.llm.embedded.server import Server
from bt_llm.llm.model import Message, ModelRequest

_MARK = "\u2063REPLY"  # no template changes it
_OPENING = Message(role="user", content="Reply to each of these in turn.")
_LABEL = "\nReply:"
_END_OF_REPLY = "\n\n"
_JSON_OPTIONS = {"whitespace_pattern": " ?", "lenient": True}  # a model spends tokens on more


def prompt_tokens(request: ModelRequest, server: Server, switches: str) -> list[int]:
    """Return the prompt, up to where the answer starts.

    A chat's marks take a dozen tokens for each example. So a transcript has them only once, and
    holds all its turns as one reply of the model's.
    """
    system, *turns = request.messages
    system = Message(role=system["role"], content=system["content"] + switches)
    if not request.is_transcript:
        return _chat_tokens([system, *turns], server)
    lines = (
        turn["content"] + _LABEL if turn["role"] == "user" else f" {turn['content']}{_END_OF_REPLY}"
        for turn in turns
    )
    return _chat_tokens([system, _OPENING], server) + text_tokens("".join(lines), server)


def text_tokens(text: str, server: Server, *, is_start: bool = False) -> list[int]:
    """Return the tokens of plain text, in which nothing counts as a mark of the chat."""
    answer = server.post("/tokenize", content=text, add_special=is_start, parse_special=False)
    return list(answer["tokens"])


def _chat_tokens(messages: list[Message], server: Server) -> list[int]:
    """Have llama.cpp continue an answer, for which it closes the thoughts of any family."""
    begun = [*messages, Message(role="assistant", content=_MARK)]
    settings = {"chat_template_kwargs": {"enable_thinking": False}}
    prompt = server.post("/apply-template", messages=begun, **settings)["prompt"]
    start = prompt.rpartition(_MARK)[0]
    return list(server.post("/tokenize", content=start, add_special=True)["tokens"])


def constraints(request: ModelRequest) -> dict[str, Any]:
    """Return the settings that hold a reply to the request's schema or pattern.

    The server samples the last token without a pass of the model, so a stop text saves one.
    """
    start, end = (" ", _END_OF_REPLY) if request.is_transcript else ("", "")
    stop = {"stop": [end]} if end else {}
    if request.pattern:  # as one expression, since the grammar's lexer never goes back
        whole = f"{start}({request.pattern}){end}"
        rules = "start: /{}/".format(whole.replace("/", r"\/").replace("\n", r"\n"))
    elif request.schema:
        schema = json.dumps(request.schema | {"x-guidance": _JSON_OPTIONS})
        rules = f"start: {json.dumps(start)} body {json.dumps(end)}\nbody: %json {schema}"
    else:
        return stop
    return stop | {"grammar": f"%llguidance {{}}\n{rules}"}
