"""The result of a run, and its conversion from an exception and into an event."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from bt_llm.errors import InvalidInputError, RefusedError, UnreachableError
from bt_llm.exchange.notebook import result_html

STOPPED_BY_THE_USER = "stopped by the user"

Status = Literal[
    "success", "partial", "substituted", "failure", "refused", "invalid", "unreachable", "cancelled"
]


@dataclass(frozen=True, kw_only=True)
class Result:
    """How a run ended. It is true only for a success."""

    status: Status
    reason: str | None = None
    model_calls: int = 0
    actions: tuple[Mapping[str, Any], ...] = ()
    replans: tuple[Mapping[str, Any], ...] = ()
    facts: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()  # the named child by which each fallback succeeded
    undone: tuple[Mapping[str, Any], ...] = ()  # goals and clean-ups that were not carried out
    question: str | None = None  # what the planner asked, if nobody answered
    options: tuple[str, ...] = ()  # the answers that it offered
    understood: str | None = None  # the task in plain sentences, as the engine read it back
    may_be_moving: bool = False  # an action has not confirmed that it stopped
    left: tuple[Mapping[str, Any], ...] = ()  # what the robot has left on, open or held
    assumed: tuple[str, ...] = ()  # facts that the success rests on and the robot has not seen

    def __bool__(self) -> bool:
        return self.status == "success"

    def _repr_html_(self) -> str:
        return result_html(vars(self))


class Cancelled(KeyboardInterrupt):
    """Ctrl-C during a run, raised once the robot has been stopped."""

    result: Result

    def __init__(self, result: Result) -> None:
        self.result = result


def event_data(result: Result) -> dict[str, Any]:
    """Return the data of the `result` event."""
    lists = {"undone": [*result.undone], "left": [*result.left], "assumed": [*result.assumed]}
    return {"status": result.status, "reason": result.reason, **lists}


def result_of_error(error: BaseException) -> Result:
    """Return the result that reports an exception, with the status that fits its type."""
    match error:
        case Cancelled():
            return error.result
        case KeyboardInterrupt():
            return Result(status="cancelled", reason=STOPPED_BY_THE_USER)
        case InvalidInputError():
            return Result(status="invalid", reason=str(error))
        case UnreachableError():
            return Result(status="unreachable", reason=str(error))
        case RefusedError():
            return Result(
                status="refused", reason=str(error), question=error.question, options=error.options
            )
    return Result(status="failure", reason=str(error))
