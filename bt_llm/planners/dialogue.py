"""Asks a model for a plan, and tells it what was wrong until a reply is accepted."""

from dataclasses import replace
from typing import Any, TypeVar

from bt_llm.errors import InvalidInputError, PlanningError, RefusedError
from bt_llm.events import Events
from bt_llm.llm.model import Model, ModelReply
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.replies import PlanData, ask
from bt_llm.planners.formats.base import ReplyFormat

T = TypeVar("T")


def ask_until_accepted(
    model: Model,
    events: Events,
    format_: ReplyFormat[T],
    replies: dict[str, ModelReply] | None = None,
) -> T:
    """Return what the format reads from the first reply that it accepts.

    An objection is raised once, so the model may stand by its plan. The same fault twice ends the
    attempts early. `replies` remembers the model's, by the chat that each answers.
    """
    replies = {} if replies is None else replies
    rejected: set[str] = set()
    has_objected, request = False, format_.request()
    for _ in range(format_.attempts):
        reply = replies[request.text] = replies.get(request.text) or ask(model, events, request)
        try:
            restatement, plan = _unpack(format_.parse(reply), format_.may_ask)
            accepted = format_.read(plan)
            if (objection := format_.objection(accepted, restatement)) and not has_objected:
                has_objected = True
                raise InvalidInputError(objection)
        except InvalidInputError as error:
            reason = str(error)
        else:
            events.emit("planned", restatement=restatement)
            return accepted
        events.emit("rejected", reason=reason)
        if (fault := reason if reply.cut_off else reply.text) in rejected:
            break
        rejected.add(fault)
        later_turns = (*request.later_turns, *prompt.correction(reply.text, reason))
        request = replace(request, later_turns=later_turns)
    raise PlanningError(f"the model wrote no acceptable tree. Its last fault: {reason}")


def _unpack(data: Any, may_ask: bool) -> tuple[str, PlanData]:
    """Return a reply's restatement and plan. Raise RefusedError for a refusal or a question."""
    match plan := data.get("plan") if isinstance(data, dict) else None:
        case {"refuse": reason}:
            raise RefusedError(str(reason))
        case {"ask": str(text), **others} if may_ask and (question := text.strip()):
            options = others.get("options")
            offered = map(str, options) if isinstance(options, list) else ()
            raise RefusedError(f"the instruction needs an answer to: {question}", question, offered)
        case {"ask": _}:
            raise InvalidInputError("no question can be asked now; write a plan, or refuse")
        case list() | dict():
            return str(data.get("restatement", "")), plan
    raise InvalidInputError('the reply must be a JSON object with a "plan"')
