"""What failures have taught that is believed only for a time, such as a blocked corridor."""

from collections.abc import Iterable
from typing import NamedTuple

from bt_llm.language.conditions.facts import Fact, is_plain_fact
from bt_llm.reasoning.expansion.limits import Way
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Literal
from bt_llm.runtime.robot import Clock

DEFAULT_SECONDS = 300.0  # for a skill that travels


class _Lesson(NamedTuple):
    until: float
    value: bool
    before: bool | None


class Blockages:
    """The facts to take back, and the links of the map to try again, each with its time."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lessons: dict[Fact, _Lesson] = {}
        self._ways: dict[Way, float] = {}

    @property
    def ways(self) -> frozenset[Way]:
        """The ways that are believed to be blocked now."""
        return frozenset(way for way, until in self._ways.items() if self._clock.now() < until)

    def failed(self, leg: Action, code: str, before: Belief) -> None:
        """Note when the lessons of a declared failure end, and the link that it has blocked."""
        failure, start, end = leg.skill.failures[code], leg.origin, leg.destination
        if not (seconds := failure.lasts or (end and DEFAULT_SECONDS)):
            return
        until = self._clock.now() + float(seconds)
        self._clock.alarm(until)
        for fact, value in (
            x for c in leg.lessons(code) if before.holds(c.when) for x in c.literals
        ):
            if is_plain_fact(fact) and not before.exclusion.is_about_the_robot(fact):
                earlier = self._lessons.get(fact)
                was = earlier.before if earlier else before.value(Literal(fact, True))
                self._lessons[fact] = _Lesson(until, value, was)
        if start and end and failure.retry != "now":
            self._ways |= dict.fromkeys([(start, end), (end, start), (end, end)], until)

    def settled(self, facts: Iterable[Fact]) -> None:
        """Keep for good the facts that the robot has since seen or brought about."""
        for fact in facts if self._lessons else ():
            self._lessons.pop(fact, None)

    def expire(self, belief: Belief) -> Belief:
        """Return the belief without the lessons whose time is up."""
        for fact, lesson in list(self._lessons.items()):
            if self._clock.now() >= lesson.until:
                belief = _without(fact, self._lessons.pop(fact), belief)
        return belief

    def without_lessons(self, belief: Belief) -> Belief:
        """Return the belief as it will be once the time of every lesson is up."""
        for fact, lesson in self._lessons.items():
            belief = _without(fact, lesson, belief)
        return belief


def _without(fact: Fact, lesson: _Lesson, belief: Belief) -> Belief:
    if not belief.holds(Literal(fact, lesson.value)):
        return belief
    if lesson.before is None:
        return belief.forget(frozenset([fact]))
    return belief.learn([Literal(fact, lesson.before)])
