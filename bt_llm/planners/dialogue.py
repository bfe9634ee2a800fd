"""The exchange with a model: it replies, and hears what was wrong until a reply is accepted."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from bt_llm.errors import InvalidInputError, PlanningError, RefusedError
from bt_llm.events import Events
from bt_llm.language.conditions import Junction
from bt_llm.language.documents import Document, parse_json
from bt_llm.language.schemas import VERSION
from bt_llm.language.shorthand import with_guards
from bt_llm.language.tree_file import read_tree
from bt_llm.language.trees import Achieve, Node
from bt_llm.planners import prompt
from bt_llm.planners.model import Model, Reply, Request
from bt_llm.planners.selection import with_things_selected
from bt_llm.planners.spelling import with_quotes
from bt_llm.reasoning.formulas import TRUE
from bt_llm.reasoning.situation import Situation

MAX_ATTEMPTS = 3
_SOURCE = "the reply"

T = TypeVar("T")


def converse(
    model: Model,
    events: Events,
    request: Request,
    situation: Situation,
    accept: Callable[[Node], T],
) -> T:
    """`accept` raises InvalidInputError with what the model should hear."""
    rejected = set()
    for _ in range(MAX_ATTEMPTS):
        events.emit("model_request", messages=request.messages)
        reply = model.reply(request)
        events.emit("model_reply", text=reply.text)
        try:
            restatement, node = _read(reply, situation)
            accepted = accept(node)
        except InvalidInputError as error:
            reason = str(error)
        else:
            events.emit("planned", restatement=restatement)
            return accepted
        events.emit("rejected", reason=reason)
        if reply.text in rejected:
            break
        rejected.add(reply.text)
        corrections = (*request.corrections, *prompt.correction(reply.text, reason))
        request = replace(request, corrections=corrections)
    raise PlanningError(f"the model wrote no acceptable tree. Its last fault: {reason}")


def _read(reply: Reply, situation: Situation) -> tuple[str, Node]:
    if reply.cut_off:
        raise InvalidInputError("the reply was cut off at the token limit; write a shorter one")
    data = parse_json(_without_fence(reply.text), _SOURCE).data
    plan: Any = data.get("plan") if isinstance(data, dict) else None
    if not isinstance(plan, dict):
        raise InvalidInputError('the reply must be {"restatement": TEXT, "plan": NODE}')
    if "refuse" in plan:
        raise RefusedError(str(plan["refuse"]))
    vocabulary = situation.scene.vocabulary
    plan = with_guards(with_quotes(plan, [*vocabulary.things, *vocabulary.members]))
    root = read_tree(Document(_SOURCE, {"version": VERSION, "root": plan}), by="model").root
    _reject_stutter(root)
    selected = with_things_selected(root, situation)
    _reject_empty_goals(root, situation)
    return str(data.get("restatement", "")), selected


def _reject_stutter(root: Node) -> None:
    """A model that repeats itself has been forced off what it meant to write."""
    for node in root.walk():
        parts = node.condition.parts if isinstance(node.condition, Junction) else ()
        for index, part in enumerate(parts):
            if part in parts[:index]:
                raise InvalidInputError(f"the condition repeats {part}")


def _reject_empty_goals(root: Node, situation: Situation) -> None:
    for node in root.walk():
        if isinstance(node, Achieve) and situation.scene.formula(node.condition) is TRUE:
            raise InvalidInputError(f"{node.condition!s:.200} is always true, so it asks nothing")


def _without_fence(text: str) -> str:
    """A server that ignores the schema often wraps the JSON in a Markdown block."""
    return text.strip().removeprefix("```json").removeprefix("```").removesuffix("```")
