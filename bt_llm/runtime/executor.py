"""The only code that talks to the robot. It keeps the actions under way."""

import math
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from bt_llm.errors import InvalidInputError, UnreachableError, described
from bt_llm.events import Events
from bt_llm.reasoning.actions import Action
from bt_llm.reasoning.failures import Failure, of_skill
from bt_llm.reasoning.formulas import Literal
from bt_llm.runtime.knowledge import Knowledge
from bt_llm.runtime.remote import Remote, Unconfirmed
from bt_llm.runtime.robot import Activity, Clock, Outcome, Robot

STOP_SECONDS = 10.0


@dataclass(eq=False)
class Call:
    action: Action
    deadline: float
    number: int = 0
    activity: Activity | None = None
    outcome: Outcome | None = None
    reported: tuple[Literal, ...] = ()
    stop_by: float = math.inf  # finite once it has been asked to stop
    fault: Failure | None = None  # why the engine gave up on it
    unconfirmed: Failure | None = None  # why its stop may never be confirmed

    @property
    def failure(self) -> Failure | None:
        if self.fault or not self.outcome or self.outcome.code is None:
            return self.fault
        return of_skill(self.action, self.outcome.code, self.outcome.message)

    @property
    def succeeded(self) -> bool:
        return bool(self.outcome) and not self.failure

    def record(self) -> dict[str, Any]:
        failure = self.failure
        if failure and (failure.code != "cancelled" or self.stop_by == math.inf):
            status = "failure"
        else:
            status = "cancelled" if failure else "success" if self.outcome else "running"
        code = failure.code if failure and status == "failure" else None
        action = self.action
        return {
            "skill": action.skill.name,
            "args": dict(action.args),
            "status": status,
            "code": code,
        }


class Executor:
    def __init__(self, knowledge: Knowledge, robot: Robot, clock: Clock, events: Events) -> None:
        self.knowledge = knowledge
        self.clock = clock
        self.events = events
        self._robot = robot
        self.remote = robot if isinstance(robot, Remote) else None
        self._under_way: list[Call] = []
        self.is_holding = False  # no action may start
        self.started = 0  # calls so far
        self.settled = True  # while false, guards have yet to see what happened in this tick

    @property
    def stopping(self) -> list[Call]:
        """The calls that were asked to stop and may still be moving."""
        return [call for call in self._under_way if call.stop_by < math.inf]

    @property
    def awaits_a_stop(self) -> bool:
        """Some stop is yet to be confirmed, and still may be."""
        return any(not self._overdue(call) for call in self.stopping)

    def may_be_moving(self) -> bool:
        for call in self.stopping:
            self.poll(call)
        return bool(self.stopping)

    def stuck(self) -> Failure | None:
        return next(filter(None, map(self._overdue, self.stopping)), None)

    def begin_tick(self) -> None:
        if self.remote:
            self.remote.rest(0)
        for call in self.stopping:
            self.poll(call)
        self.settled = True
        try:
            observed = self.knowledge.read(self._robot.observe())
        except Exception as error:
            raise UnreachableError(f"the robot's sensors failed: {described(error)}") from error
        self.knowledge.observe(observed)

    def may_start(self, action: Action) -> bool:
        belief = self.knowledge.belief
        clashes = (
            other.skill.resources & action.skill.resources
            or other.spoils(action, belief)
            or action.spoils(other, belief)
            for other in (call.action for call in self._under_way)
        )
        return self.settled and not (self.stopping or self.is_holding) and not any(clashes)

    def start(self, call: Call) -> None:
        call.number = self.started = self.started + 1
        self.clock.alarm(call.deadline)
        self.events.emit("action", **call.record())
        try:
            activity = self._robot.start(call.action.skill.name, dict(call.action.args))
            if not all(hasattr(activity, method) for method in ("poll", "cancel")):
                raise TypeError("start() must return an object with poll() and cancel()")
            call.activity = activity
            self._under_way.append(call)
        except Exception as error:
            self._end(call, Outcome("error", described(error)))

    def poll(self, call: Call) -> None:
        if call.outcome or call.activity is None:
            return
        try:
            outcome = call.activity.poll()
            if not isinstance(outcome, Outcome | None):
                raise TypeError(f"poll() must return an Outcome or None, not {outcome!r:.80}")
        except Unconfirmed as error:
            what = f"failed: {error}. The stop is unconfirmed, so the robot may be moving"
            call.unconfirmed = Failure(error.code, f"{call.action} {what}")
            self._give_up(call, error.code, what)
            return
        except Exception as error:
            self._give_up(call, "error", f"failed: {described(error)}")
            return
        if outcome:
            self._end(call, outcome)
        elif self.clock.now() >= call.deadline:
            self._give_up(call, "deadline", f"took more than {call.action.skill.deadline:g} s")

    def halt(self, call: Call) -> None:
        if call not in self._under_way or call.stop_by < math.inf or call.activity is None:
            return
        call.stop_by = self.clock.now() + STOP_SECONDS
        self.clock.alarm(call.stop_by)
        self.settled = False
        try:
            call.activity.cancel()
        except Exception as error:
            self.events.say(f"cancelling {call.action} failed: {described(error)}")
        self.poll(call)
        if not call.outcome:
            self.knowledge.halted(call.action)

    def _overdue(self, call: Call) -> Failure | None:
        if self.remote or self.clock.now() < call.stop_by:
            return call.unconfirmed
        message = f"{call.action} did not stop within {STOP_SECONDS:g} s, and may be moving"
        return Failure("not_stopped", message)

    def _give_up(self, call: Call, code: str, what: str) -> None:
        if call.stop_by == math.inf:
            call.fault = Failure(code, f"{call.action} {what}")
            self.halt(call)

    def _end(self, call: Call, outcome: Outcome) -> None:
        try:
            outcome, facts = _with_plain_code(outcome), outcome.facts
            reported = None if facts is None else self.knowledge.read(facts, is_measured=True)
        except (InvalidInputError, TypeError) as error:
            outcome, reported = Outcome("error", f"its report is wrong: {error}"), None
        call.outcome, call.reported = outcome, tuple(reported or ())
        self._under_way = [other for other in self._under_way if other is not call]
        self.settled = False
        if outcome.code is None:
            self.knowledge.succeeded(call.action, reported)
        else:
            self.knowledge.failed(call.action, outcome.code, reported or [])
        self.events.emit("action", **call.record())


def _with_plain_code(outcome: Outcome) -> Outcome:
    if outcome.code is None:
        return outcome
    code = outcome.code.value if isinstance(outcome.code, Enum) else outcome.code
    if not (isinstance(code, str) and code):
        raise TypeError(f"a failure code is text, and it gave {outcome!r:.200}")
    return replace(outcome, code=code)
