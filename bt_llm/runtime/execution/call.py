"""One call of a skill."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.failures import Failure, skill_failure
from bt_llm.reasoning.state.formulas import Literal
from bt_llm.runtime.robot import Activity, Outcome


class DisputedSuccess(NamedTuple):
    """A success that a skill has reported, and that a sensor contradicts."""

    outcome: Outcome
    reads: int  # of the sensors, before it was made
    deadline: float


@dataclass(eq=False)
class Call:
    """One call of a skill, from its start to its outcome."""

    action: Action
    leg: Action  # the same, with its origin if it goes along a link of the map
    deadline: float
    number: int = 0
    activity: Activity | None = None
    outcome: Outcome | None = None
    reported: tuple[Literal, ...] = ()
    stop_by: float = math.inf  # finite once it has been asked to stop
    fault: Failure | None = None  # why the engine gave up on it
    unconfirmed: Failure | None = None  # why its stop may never be confirmed
    disputed: DisputedSuccess | None = None
    was_waited_for: bool = False
    feedback: str = ""  # the last that it gave

    @property
    def is_halted(self) -> bool:
        """Whether it has been asked to stop."""
        return self.stop_by < math.inf

    @property
    def failure(self) -> Failure | None:
        """Why it has failed, or None if it has not."""
        if self.fault or not self.outcome or self.outcome.code is None:
            return self.fault
        return skill_failure(self.action, self.outcome.code, self.outcome.message)

    @property
    def succeeded(self) -> bool:
        """Whether it has ended without a failure."""
        return bool(self.outcome) and not self.failure

    def record(self) -> dict[str, Any]:
        """Return the call as events and results give it."""
        failure = self.failure
        if failure and (failure.code != "cancelled" or not self.is_halted):
            status = "failure"
        else:
            status = "cancelled" if failure else "success" if self.outcome else "running"
        code = failure.code if failure and status == "failure" else None
        skill, args = self.action.skill.name, dict(self.action.args)
        return {"skill": skill, "args": args, "status": status, "code": code}
