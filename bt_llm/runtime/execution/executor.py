"""Starts, polls and stops the robot's actions, and tells the belief how each has ended."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from enum import Enum
from typing import Any, NamedTuple

from bt_llm.errors import InvalidInputError, describe_error
from bt_llm.events import Events
from bt_llm.language.names import short_list
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.failures import Failure
from bt_llm.runtime.belief.knowledge import Knowledge
from bt_llm.runtime.belief.sensors import Dispute, Sensors
from bt_llm.runtime.execution.background import Waiting
from bt_llm.runtime.execution.call import Call, DisputedSuccess
from bt_llm.runtime.execution.remote import RemoteRobotBase, UnconfirmedStop
from bt_llm.runtime.robot import Activity, Clock, Outcome, Robot

NO_EFFECT = "no_effect"  # the failure code of a skill whose success a sensor contradicts
STOP_SECONDS = 10.0
_CONFIRM_SECONDS = 2.0  # by which a sensor may lag behind a skill


class _Start(NamedTuple):
    """The belief, the count of sensor reads and the time when a call started."""

    belief: Belief
    reads: int
    time: float


class Executor:
    """Keeps the calls under way on one robot, for all tasks of an engine."""

    def __init__(self, knowledge: Knowledge, robot: Robot, clock: Clock, events: Events) -> None:
        self.knowledge = knowledge
        self.clock = clock
        self.events = events
        self._robot = robot
        self.remote = robot if isinstance(robot, RemoteRobotBase) else None
        self.sensors = Sensors(robot, knowledge)
        self.lock = threading.RLock()  # held during a tick, so that any thread can stop the robot
        self.cancel_requested = threading.Event()
        self._under_way: dict[Call, _Start] = {}
        self.unattended: list[Call] = []  # left running by nodes that were suspended or replaced
        self.forced: dict[tuple[int, ...], bool] = {}  # the next result of the nodes at these paths
        self.is_ticking = False
        self.is_holding = False  # no action may start
        self.is_giving_way = False  # likewise, since a more urgent task waits
        self.save: Callable[[], None] = lambda: None  # writes the state, if one is kept
        self._starting: list[Call] = []
        self._has_failed_to_save = False
        self._stops = 0  # calls of `stop` so far
        self.started = 0  # calls so far
        self.settled = True  # while false, guards have yet to see what happened in this tick

    @property
    def under_way(self) -> list[Call]:
        """The calls that have not ended, with one that the robot is about to be given."""
        return list(dict.fromkeys([*self._under_way, *self._starting]))

    @property
    def stopping(self) -> list[Call]:
        """The calls that were asked to stop and may still be moving."""
        return [call for call in self._under_way if call.is_halted]

    @property
    def awaits_a_stop(self) -> bool:
        """Whether some stop is yet to be confirmed, and is not overdue."""
        return any(not self._overdue(call) for call in self.stopping)

    def wait_for_stops(self) -> Waiting[None]:
        """Yield once a tick until every halted call has stopped."""
        while self.stopping:
            yield

    def may_be_moving(self) -> bool:
        """Poll the halted calls, and return whether any has yet to stop."""
        for call in self.stopping:
            self.poll(call)
        return bool(self.stopping)

    def overdue_stop(self) -> Failure | None:
        """Return the failure of a halted call whose stop was not confirmed in time, if any."""
        return next(filter(None, map(self._overdue, self.stopping)), None)

    def begin_tick(self) -> None:
        """Poll the calls that no node does, and bring the belief up to date with the sensors."""
        if self.remote:
            self.remote.rest(0)
        for call in (*self.stopping, *self.unattended):
            self.poll(call)
        self.unattended = [call for call in self.unattended if not (call.outcome or call.is_halted)]
        self.settled = True
        self.sensors.update_belief()

    def try_to_save(self) -> None:
        """Write the state. A failure is only reported, since no action starts without a write."""
        had_failed, self._has_failed_to_save = self._has_failed_to_save, False
        try:
            self.save()
        except InvalidInputError as error:
            self._has_failed_to_save = True
            if not had_failed:
                self.events.say(f"The state is not kept: {error}")

    def adopt(self, call: Call, receipt: Any) -> None:
        """Take over a call that an earlier process has left under way, and stop it."""
        skill, args = call.action.skill.name, dict(call.action.args)
        call.activity = self.remote.recover(skill, args, receipt) if self.remote else None
        if call.activity:
            self._note_start(call)
            self.halt(call)
        else:
            self.knowledge.halted(call.action)

    def rest(self, seconds: float) -> None:
        """Sleep, or serve the robot's network."""
        (self.remote.rest if self.remote else time.sleep)(seconds)

    def stop(self, calls: Iterable[Call] | None = None) -> None:
        """Halt these calls, or all, and wait for as long as their stop may yet be confirmed.

        No call is waited for twice, since the user may have cut the first wait short.
        """
        with self.lock:
            self._stops, self.settled = self._stops + 1, False
            new = [c for c in (self._under_way if calls is None else calls) if not c.was_waited_for]
            for call in new:
                self.halt(call)
                call.was_waited_for = True
            while any(call in new and not self._overdue(call) for call in self.stopping):
                self.clock.idle(math.inf)
                self.rest(self.clock.tick_period)
                for call in self.stopping:
                    self.poll(call)

    def failure_to_stop(self) -> Failure | None:
        """Return a failure that names the halted calls that may be moving, if there are any."""
        if not self.stopping:
            return None
        moving = short_list(str(call.action) for call in self.stopping)
        failure = Failure("not_stopped", f"{moving} has not stopped, and may be moving")
        return (self.remote and self.overdue_stop()) or failure

    def may_start(self, action: Action) -> bool:
        """Return whether guards are up to date, no stop or hold is on, and no call clashes.

        An unattended call that clashes is halted.
        """
        belief = self.knowledge.belief
        clashing = [
            call
            for call in self._under_way
            if call.action.skill.resources & action.skill.resources
            or call.action.spoils(action, belief)
            or action.spoils(call.action, belief)
        ]
        for call in filter(self.unattended.__contains__, clashing):
            self.halt(call)
        is_held = self.is_holding or self.is_giving_way
        return self.settled and not (self.stopping or is_held or clashing)

    def attend(self, action: Action) -> Call | None:
        """Return the unattended call of this action, if there is one, for a node to poll again."""
        for call in self.unattended:
            if call.action == action and not (call.outcome or call.is_halted):
                self.unattended.remove(call)
                return call
        return None

    def start(self, call: Call) -> None:
        """Start a call on the robot. If that raises, the call ends with the code "error"."""
        call.number = self.started = self.started + 1
        self.clock.alarm(call.deadline)
        stops = self._stops
        self.events.emit("action", **call.record())
        if self._stops != stops:  # a listener has closed the engine
            call.stop_by = self.clock.now()
            self._end(call, Outcome("cancelled"))
            return
        self._starting.append(call)
        try:
            self.save()
            activity = self._robot.start(call.action.skill.name, dict(call.action.args))
            if not isinstance(activity, Activity):
                raise TypeError("start() must return an object with poll() and cancel()")
            call.activity = activity
            self._note_start(call)
        except Exception as error:
            self._end(call, Outcome("error", describe_error(error)))
        finally:
            self._starting.remove(call)

    def poll(self, call: Call) -> None:
        """End a call once it has an outcome. Halt it if polling raises, or at its deadline."""
        if call.outcome or call.activity is None:
            return
        if call.disputed:
            self._resolve_dispute(call, call.disputed)
            return
        try:
            outcome = call.activity.poll()
            if not isinstance(outcome, Outcome | None):
                raise TypeError(f"poll() must return an Outcome or None, not {outcome!r:.80}")
        except UnconfirmedStop as error:
            what = f"failed: {error}. The stop is unconfirmed, so the robot may be moving"
            call.unconfirmed = Failure(error.code, f"{call.action} {what}")
            self._give_up(call, error.code, what)
            return
        except Exception as error:
            what = f"failed: {describe_error(error)}"
            if self.remote and call.is_halted:  # its deadline for the stop is in this broken poll
                call.unconfirmed = Failure("error", f"{call.action} {what}. It may be moving")
            self._give_up(call, "error", what)
            return
        if outcome and outcome.code is None and not call.is_halted and self._disputes(call):
            deadline = self.clock.now() + _CONFIRM_SECONDS
            call.disputed = DisputedSuccess(outcome, self.sensors.reads, deadline)
            self.sensors.read()
            self._resolve_dispute(call, call.disputed)
            if not call.outcome:
                self.clock.alarm(deadline)
        elif outcome:
            self._end(call, outcome)
        elif self.clock.now() >= call.deadline:
            allowed = round(call.deadline - self._under_way[call].time, 1)
            self._give_up(call, "deadline", f"took more than {allowed:g} s")
        else:
            self._pass_on_feedback(call)

    def halt(self, call: Call) -> None:
        """Ask the robot to stop a call, and return without waiting for that."""
        if call not in self._under_way or call.is_halted or call.activity is None:
            return
        call.stop_by = self.clock.now() + STOP_SECONDS
        self.clock.alarm(call.stop_by)
        self.settled = False
        try:
            if not call.disputed:  # a disputed call has ended already
                call.activity.cancel()
        except Exception as error:
            self.events.say(f"cancelling {call.action} failed: {describe_error(error)}")
        self.poll(call)
        if not call.outcome:
            self.knowledge.halted(call.action)

    def _note_start(self, call: Call) -> None:
        self._under_way[call] = _Start(self.knowledge.belief, self.sensors.reads, self.clock.now())

    def _pass_on_feedback(self, call: Call) -> None:
        text = getattr(call.activity, "feedback", "")
        if isinstance(text, str) and text != call.feedback:
            call.feedback, args = text, dict(call.action.args)
            self.events.emit("feedback", skill=call.action.skill.name, args=args, text=text)

    def _disputes(self, call: Call) -> list[Dispute]:
        return self.sensors.disputes(call.action, self._under_way[call].belief)

    def _resolve_dispute(self, call: Call, disputed: DisputedSuccess) -> None:
        """End the call once the sensors agree with its effects, or have had their time to."""
        disputes = self._disputes(call)
        if disputes and not call.is_halted and self.clock.now() < disputed.deadline:
            return
        against = (each.report for each in disputes if each.has_had_no_effect)
        if facts := [str(x) for x in against if self.sensors.is_current(x, disputed.reads)]:
            cause = f"it claimed success, but the sensors say {short_list(facts)}"
            self._end(call, Outcome("cancelled" if call.is_halted else NO_EFFECT, cause, facts))
        else:
            self._end(call, disputed.outcome)

    def _overdue(self, call: Call) -> Failure | None:
        if self.remote or self.clock.now() < call.stop_by:
            return call.unconfirmed
        message = f"{call.action} did not stop within {STOP_SECONDS:g} s, and may be moving"
        return Failure("not_stopped", message)

    def _give_up(self, call: Call, code: str, what: str) -> None:
        if not call.is_halted:
            call.fault = Failure(code, f"{call.action} {what}")
            self.halt(call)

    def _end(self, call: Call, outcome: Outcome) -> None:
        try:
            outcome, facts = _with_plain_code(outcome), outcome.facts
            reported = None if facts is None else self.knowledge.read(facts, is_measured=True)
        except (InvalidInputError, TypeError) as error:
            outcome, reported = Outcome("error", f"its report is wrong: {error}"), None
        call.outcome, call.reported = outcome, tuple(reported or ())
        start = self._under_way.pop(call, None)
        self.settled = False
        if outcome.code is None and start:
            measured = self.sensors.measured(call.action, since=start.reads)
            self.knowledge.succeeded(call.action, start.belief, reported, measured)
            seconds = self.clock.now() - start.time
            self.knowledge.trend_watch.succeeded(call.action, start.belief, seconds)
        else:
            self.knowledge.failed(call.leg, str(outcome.code), reported or [])
        self.events.emit("action", **call.record())


def _with_plain_code(outcome: Outcome) -> Outcome:
    if outcome.code is None:
        return outcome
    code = outcome.code.value if isinstance(outcome.code, Enum) else outcome.code
    if not (isinstance(code, str) and code):
        raise TypeError(f"a failure code is text, and it gave {outcome!r:.200}")
    return replace(outcome, code=code)
