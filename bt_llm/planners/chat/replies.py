"""Asking a model once, and getting the JSON out of its reply."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.events import Events
from bt_llm.language.files.documents import parse_json
from bt_llm.llm.model import Model, ModelReply, ModelRequest
from bt_llm.llm.thoughts import answer_in

SOURCE = "the reply"  # stands in error messages where a file's name would

_BLOCK = re.compile(r"^[ \t]*```\w*(.*?)(?:```[ \t\r]*$|\Z)", re.DOTALL | re.MULTILINE)
_BARE_CODE = re.compile(r'\{\s*"\w+"\s*:|^[ \t]*\w+\(.*\)[ \t\r]*$', re.MULTILINE)
_OBJECT = re.compile(r"""\{\s*["']?\w+["']?\s*:""")
_MORE_JSON = re.compile(r'\s*(,\s*["\[{]|[\]}])')
# Words that may take an answer back. Of another script we cannot tell, so any letter of it counts.
_DOUBT = re.compile(
    r"\b(no|not|never|cannot|wait|but|however|instead|actually|wrong|unsafe)\b|n\Wt\b"
    r"|[^\W\x00-\u024f]",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?]\s")

PlanData = Any  # the "plan" of a reply: a node, or a list of commands


def ask(model: Model, events: Events, request: ModelRequest) -> ModelReply:
    """Return the model's reply, and emit the request and the reply as events."""
    events.emit("model_request", messages=request.messages)
    reply = model.reply(reporting(request, events))
    if not isinstance(reply, ModelReply):
        raise TypeError(f"a model's reply() must return a ModelReply, not {reply!r:.80}")
    events.emit("model_reply", text=reply.text, tokens=list(reply.tokens))
    return reply


def reporting(request: ModelRequest, events: Events) -> ModelRequest:
    """Return the request, with the model's progress on it turned into events."""
    return replace(request, report=lambda now: events.emit("model_progress", **now._asdict()))


def json_of(reply: ModelReply) -> Any:
    """Return the JSON data in a reply, or raise InvalidInputError."""
    return parse_json(_without_prose(content_of(reply)), SOURCE).data


def _without_prose(text: str) -> str:
    """Return the one JSON object in a text. If it is broken, return it from its start."""
    if not (start := _OBJECT.search(text)) or text.lstrip().startswith("["):
        return text
    try:
        _, end = json.JSONDecoder().raw_decode(text, start.start())
    except (ValueError, RecursionError):
        return text[start.start() :]
    if _OBJECT.search(text, end):
        raise InvalidInputError("the reply has several JSON objects; write one")
    # After a bracket too many, what follows may be the rest of the plan.
    if _MORE_JSON.match(text, end):
        return text[start.start() :]
    _require_no_doubt(text[: start.start()], text[end:])
    return text[start.start() : end]


def _require_no_doubt(before: str, after: str) -> None:
    """Raise InvalidInputError if the words that lead to an answer, or follow it, may disown it."""
    if _DOUBT.search(f"{_SENTENCE_END.split(before.rstrip())[-1]} {after}"):
        raise InvalidInputError(
            "the words around the answer may take it back; write only the answer that you mean"
        )


def content_of(reply: ModelReply) -> str:
    """Return a reply's JSON or program, without the thoughts and the talk around a Markdown block.

    Raise InvalidInputError, worded for the model, where a draft could be taken for the answer.
    """
    if reply.cut_off:
        raise InvalidInputError("the reply was cut off before its end; write a shorter one")
    if (text := answer_in(reply.text)) is None:
        raise InvalidInputError("the reply has thoughts and no answer after them")
    blocks = [block for block in _BLOCK.finditer(text) if block[1].strip()]
    if not blocks:
        return re.sub(r"```\s*\Z", "", text)
    # Bare code after a block may be the answer to thoughts whose tags are unknown or were dropped.
    if len(blocks) > 1 or _BARE_CODE.search(text[blocks[0].end() :]):
        raise InvalidInputError("the reply has several blocks of code; write one")
    _require_no_doubt(text[: blocks[0].start()], text[blocks[0].end() :])
    return blocks[0][1]


def is_refusal(plan: PlanData) -> bool:
    """Tell whether a plan is a refusal or a question, and so no tree."""
    return isinstance(plan, Mapping) and bool(plan.keys() & {"refuse", "ask"})
