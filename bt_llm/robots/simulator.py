"""The built-in simulator: a world's true state, which changes by the domain's own rules."""

from __future__ import annotations

import heapq
import random
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from bt_llm.language.worlds import Values, World
from bt_llm.reasoning.actions import Action
from bt_llm.reasoning.failures import unmet_precondition
from bt_llm.reasoning.formulas import Literal
from bt_llm.reasoning.scene import Scene
from bt_llm.runtime.robot import Outcome


class SimulatedClock:
    tick_period = 0.0

    def __init__(self) -> None:
        self._now = 0.0
        self._alarms: list[float] = []

    def now(self) -> float:
        return self._now

    def alarm(self, time: float) -> None:
        heapq.heappush(self._alarms, time)

    def idle(self) -> None:
        while self._alarms:
            if (time := heapq.heappop(self._alarms)) > self._now:
                self._now = time
                return


@dataclass
class _Job:
    simulator: Simulator
    action: Action
    end: float
    doom: Outcome | None  # the failure that it is heading for
    outcome: Outcome | None = None

    def poll(self) -> Outcome | None:
        if not self.outcome and self.simulator.clock.now() >= self.end:
            self.outcome = self.simulator.finish(self.action, self.doom)
        return self.outcome

    def cancel(self) -> None:
        if not self.poll():
            self.outcome = self.simulator.finish(self.action, Outcome("cancelled"))


class Simulator:
    """An action takes exactly its cost in simulated seconds, and has its effects at the end."""

    def __init__(self, world: World, seed: int) -> None:
        self.clock = SimulatedClock()
        self._world = world
        self._scene = Scene(world.domain, world.things)
        told = replace(self._scene.belief(world.facts), unknown=frozenset())
        self._truth = told.learn(_literals(world.hidden))
        self._random = random.Random(seed)
        self._matching_calls: Counter[int] = Counter()
        self._ended = 0
        self._changes = sorted(world.changes, key=lambda change: change.time)
        self._seen: list[str] = []
        for change in self._changes:
            self.clock.alarm(change.time)

    def true_facts(self) -> list[str]:
        self._catch_up()
        return sorted(map(str, self._truth.true))

    def observe(self) -> list[str]:
        self._catch_up()
        seen, self._seen = self._seen, []
        return seen

    def start(self, skill: str, args: Mapping[str, Any]) -> _Job:
        self._catch_up()
        action = self._scene.action(skill, args)
        end = self.clock.now() + action.skill.cost
        self.clock.alarm(end)
        fault = self._fault(action)
        return _Job(self, action, end, self._refusal(action) or fault)

    def finish(self, action: Action, doom: Outcome | None) -> Outcome:
        self._catch_up()
        self._ended += 1
        after = self._truth.apply(action.effects)
        if failure := doom or self._refusal(action):
            declared = action.skill.failures.get(str(failure.code))
            if declared and not declared.unsure:
                return failure
            # A robot knows its own body: it can tell that the action has changed nothing.
            unchanged = (Literal(fact, True) for fact in sorted(self._truth.differences(after)))
            return replace(failure, facts=self._report(unchanged))
        self._truth = after
        sensed = (
            literal
            for case in action.senses
            if after.holds(case.when)
            for literal in case.literals
            if not case.ranged or after.holds(literal)
        )
        return Outcome(facts=self._report(sensed))

    def _report(self, literals: Iterable[Literal]) -> list[str]:
        return [str(Literal(fact, fact in self._truth.true)) for fact, _ in literals]

    def _refusal(self, action: Action) -> Outcome | None:
        """The domain's own code for an impossible action is the one that teaches what is so."""
        if self._truth.holds(action.precondition):
            return None
        for code in action.skill.failures:
            cases = (case for case in action.lessons(code) if self._truth.holds(case.when))
            lessons = [literal for case in cases for literal in case.literals]
            if lessons and all(map(self._truth.holds, lessons)):
                return Outcome(code)
        return Outcome("impossible", unmet_precondition(action, self._truth).message)

    def _fault(self, action: Action) -> Outcome | None:
        outcome = None
        for index, fault in enumerate(self._world.faults):
            fits = all(action.args.get(name) == value for name, value in fault.args.items())
            if fault.skill == action.skill.name and fits:
                self._matching_calls[index] += 1
                due = fault.call in (None, self._matching_calls[index])
                if due and self._random.random() < fault.chance:
                    outcome = outcome or Outcome(fault.code)
        return outcome

    def _catch_up(self) -> None:
        for change in list(self._changes):
            if self._ended >= change.after and self.clock.now() >= change.time:
                self._changes.remove(change)
                self._truth = self._truth.learn(_literals(change.values))
                if change.seen:
                    self._seen += map(str, _literals(change.values))


def _literals(values: Values) -> list[Literal]:
    return [Literal(fact, value) for fact, value in values.items()]
