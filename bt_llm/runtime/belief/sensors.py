"""What the robot's sensors report between actions, and where that contradicts a skill's effects."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from bt_llm.errors import UnreachableError, describe_error
from bt_llm.language.conditions.facts import Comparison, Fact, is_plain_fact
from bt_llm.language.conditions.readings import Value
from bt_llm.reasoning.expansion.commitments import effects_of
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Literal
from bt_llm.reasoning.state.scene import Scene
from bt_llm.runtime.belief.knowledge import Knowledge
from bt_llm.runtime.belief.measurements import SURE
from bt_llm.runtime.robot import Robot

_TOLERANCE = 0.05  # of a declared value or change, since a full battery may well read 97


class _Report(NamedTuple):
    literal: Literal
    number: int  # of the call of observe() that gave it
    is_repeated: bool


class Dispute(NamedTuple):
    """A sensor's report against one of a skill's effects."""

    report: Literal
    has_had_no_effect: bool  # or else a reading has got only part of the way


class Sensors:
    """Reads the robot's `observe()`, and keeps the last report of each fact and reading."""

    def __init__(self, robot: Robot, knowledge: Knowledge) -> None:
        self.reads = 0  # calls of observe() so far
        self.told: deque[list[str]] = deque()  # reports from any thread, checked already
        self._robot = robot
        self._knowledge = knowledge
        self._last: dict[Fact, _Report] = {}  # of each fact or reading
        self._unbelieved: list[Literal] = []  # read since the last tick began

    def read(self) -> None:
        """Ask the robot, but leave the belief as it is, so that it never changes in mid-tick."""
        try:
            reported = self._knowledge.read(self._robot.observe())
        except Exception as error:
            cause = describe_error(error)
            raise UnreachableError(f"the robot's sensors failed: {cause}") from error
        self.reads += 1
        self._unbelieved += reported
        for literal in reported:
            subject = _subject(literal)
            self._last[subject] = _Report(literal, self.reads, subject in self._last)
            if self._knowledge.freshness.is_retracted(subject):
                del self._last[subject]

    def believe_told(self) -> None:
        """Believe what a program has told the engine since the last call."""
        while self.told:
            self._knowledge.observe(self._knowledge.read(self.told.popleft()))

    def update_belief(self) -> None:
        """Ask the robot, and believe all that it has reported since the last update."""
        self.believe_told()
        self.read()
        reported, self._unbelieved = self._unbelieved, []
        self._knowledge.observe(reported)

    def disputes(self, action: Action, at_start: Belief) -> list[Dispute]:
        """Return the last reports that say that the action has not had its effects."""
        now = self._knowledge.belief.learn(self._unbelieved)
        changed = sorted(filter(is_plain_fact, now.differences(now.apply(action.effects))))
        facts = filter(now.holds, filter(None, map(self._last_report, changed)))
        disputes = [Dispute(report, has_had_no_effect=True) for report in facts]
        for effect, report in self._of_readings(action):
            value = report.fact.given if isinstance(report.fact, Comparison) else None
            if value is None or not now.holds(report):
                continue
            if falls_short(effect, value, at_start, self._knowledge.scene):
                disputes.append(Dispute(report, _is_no_closer(effect, value, at_start)))
        return disputes

    def measured(self, action: Action, since: int) -> list[Literal]:
        """Return the values that the sensors have for the readings that the action sets."""
        return [report for _, report in self._of_readings(action) if self.is_current(report, since)]

    def is_current(self, report: Literal, since: int) -> bool:
        """Return whether a report came after `since` reads, or comes whenever its fact changes."""
        subject = _subject(report)
        return self._last[subject].number > since or self._is_live(subject)

    def _of_readings(self, action: Action) -> Iterator[tuple[Comparison, Literal]]:
        for effect, _ in effects_of(action, self._knowledge.belief):
            if isinstance(effect, Comparison) and (report := self._last_report(effect.left)):
                yield effect, report

    def _last_report(self, subject: Fact) -> Literal | None:
        """Return the last report of a subject, unless it is a one-off that may never be renewed."""
        report = self._last.get(subject)
        return report.literal if report and (report.is_repeated or self._is_live(subject)) else None

    def _is_live(self, subject: Fact) -> bool:
        domain = self._knowledge.scene.domain
        declared = domain.predicates if is_plain_fact(subject) else domain.quantities
        return declared[subject.predicate].is_live


def _subject(literal: Literal) -> Fact:
    return literal.fact.left if isinstance(literal.fact, Comparison) else literal.fact


def falls_short(effect: Comparison, value: Value, at_start: Belief, scene: Scene) -> bool:
    """Whether a measured value is further from the declared one than tolerance and noise allow."""
    wanted, before = effect.given, at_start.readings.get(effect.left)
    if not (isinstance(wanted, int | float) and isinstance(value, int | float)):
        return isinstance(wanted, str) and value != wanted
    change = abs(before - wanted) if isinstance(before, int | float) else 0
    noise = scene.domain.quantities[effect.left.predicate].noise
    return abs(value - wanted) > _TOLERANCE * max(abs(wanted), change) + SURE * noise


def _is_no_closer(effect: Comparison, value: Value, at_start: Belief) -> bool:
    """Whether the reading is as far from its declared value as when the action started."""
    wanted, before = effect.given, at_start.readings.get(effect.left)
    if not (isinstance(wanted, int | float) and isinstance(value, int | float)):
        return True
    return isinstance(before, int | float) and abs(value - wanted) >= abs(before - wanted)
