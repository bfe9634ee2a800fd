"""The built-in simulator: a world's true state, which changes by the domain's own rules."""

from __future__ import annotations

import heapq
import math
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions import Member
from bt_llm.language.conditions.facts import Comparison, Fact, Reading, fact_texts, subjects_of
from bt_llm.language.domains import Things
from bt_llm.language.worlds import Change, Values, World
from bt_llm.reasoning.state import travel
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import Literal, Process, literals
from bt_llm.reasoning.state.scene import Scene
from bt_llm.robots.simulator.faults import FaultInjector
from bt_llm.runtime.belief.knowledge import IMPOSSIBLE
from bt_llm.runtime.robot import Outcome

_DORMANT_SECONDS = 0.05  # between ticks, while a tree waits for what will never happen


class SimulatedClock:
    """A clock that jumps to its next alarm whenever the tree has nothing to do."""

    tick_period = 0.0

    def __init__(self) -> None:
        self._now = 0.0
        self._alarms: list[float] = []

    def now(self) -> float:
        return self._now

    def alarm(self, time: float) -> None:
        heapq.heappush(self._alarms, time)

    def idle(self, at_most: float) -> None:
        while self._alarms and self._alarms[0] <= self._now:
            heapq.heappop(self._alarms)
        if (time := min([self._now + at_most, *self._alarms[:1]])) < math.inf:
            self._now = time
        self.tick_period = 0.0 if time < math.inf else _DORMANT_SECONDS


@dataclass
class _SimulatedAction:
    simulator: Simulator
    action: Action
    end: float
    failure: Outcome | None  # how it will end, if it is already bound to fail
    outcome: Outcome | None = None

    def poll(self) -> Outcome | None:
        if not self.outcome and self.simulator.clock.now() >= self.end:
            self.outcome = self.simulator.finish(self.action, self.failure)
        return self.outcome

    def cancel(self) -> None:
        if not self.poll():
            self.outcome = self.simulator.finish(self.action, Outcome("cancelled"))


class Simulator:
    """A robot whose actions take their cost in simulated seconds, and have effect at the end.

    `truth` is the world's true state, and `scene` has all things, the hidden ones too.
    """

    simulated = True

    def __init__(self, world: World, seed: int) -> None:
        self.clock = SimulatedClock()
        self._world = world
        self.scene = Scene(
            world.domain, {**world.things, **world.hidden_things}, world_map=world.map
        )
        self.truth = true_state(self.scene, world)
        self._poses: dict[Fact, Fact] = {}  # a belief keeps only that there is one
        self._keep_poses([*world.facts, *world.hidden])
        self._faults = FaultInjector(world.faults, seed)
        self._actions_ended = 0
        self._changes = sorted(world.changes, key=lambda change: change.time)
        self._seen: list[str] = []
        self._moves: deque[Fact] = deque()  # from another thread
        self._told: deque[tuple[Things, list[str]]] = deque()  # likewise
        self._processes: dict[Process, float] = {}  # each with the time of its end
        self._fails_next = False
        for change in self._changes:
            self.clock.alarm(change.time)

    def true_facts(self) -> list[str]:
        """Return every fact that is true by now."""
        self._apply_due_changes()
        return fact_texts(self.truth.true)

    def observe(self) -> list[str]:
        self._apply_due_changes()
        seen, self._seen = self._seen, []
        return seen + self._report(self.scene.live)

    def movable(self) -> list[str]:
        """Return the things that `move` can put elsewhere."""
        location_predicates = self.scene.vocabulary.location_predicates()
        return list(
            dict.fromkeys(thing for _, things, _ in location_predicates for thing in things)
        )

    def move(self, thing: str, place: str) -> Fact:
        """Move a thing without the robot seeing it, and return the new fact. Safe in any thread."""
        for name, things, places in self.scene.vocabulary.location_predicates():
            if thing in things and place in places:
                self._moves.append(fact := Fact(name, (thing, place)))
                return fact
        raise InvalidInputError(f"{thing[:80]} cannot be at {place[:80]}")

    def take_in(self, things: Things, facts: list[str]) -> None:
        """Add things, and make facts true, as the engine has been told. Safe in any thread."""
        self._told.append((things, facts))

    def fail_next(self) -> None:
        """Make the next action that declares failures fail with the first of them."""
        self._fails_next = True

    def start(self, skill: str, args: Mapping[str, Any]) -> _SimulatedAction:
        self._apply_due_changes()
        action = self.scene.action(skill, args)
        end = self.clock.now() + action.seconds_from(self.truth)
        self.clock.alarm(end)
        code = self._faults.code_for(skill, args)
        if self._fails_next and action.skill.failures:
            code, self._fails_next = next(iter(action.skill.failures)), False
        failure = self._precondition_failure(action) or (Outcome(code) if code else None)
        return _SimulatedAction(self, action, end, failure)

    def finish(self, action: Action, failure: Outcome | None) -> Outcome:
        """End an action: apply its effects and report what it senses, unless it fails."""
        self._apply_due_changes()
        self._actions_ended += 1
        after = self.truth.apply(action.effects)
        if failure := failure or self._precondition_failure(action):
            return replace(failure, facts=self._report_after_failure(action, str(failure.code)))
        self._keep_poses(fact for fact, _ in action.outcomes)
        self.truth = after
        for process in action.processes:
            self._processes[process] = self.clock.now() + process.seconds
            self.clock.alarm(self._processes[process])
        self._advance_processes()
        sensed = (
            fact
            for case in action.senses
            if after.holds(case.when)
            for fact, value in case.literals
            if not case.ranged or after.holds(Literal(fact, value))
        )
        return Outcome(facts=self._report(sensed))

    def _report_after_failure(self, action: Action, code: str) -> list[str] | None:
        """Report that nothing changed or, after a false precondition, only the robot's state."""
        declared = action.skill.failures.get(code)
        if declared and not declared.unsure:
            return None
        facts = self.truth.differences(self.truth.apply(action.effects))
        if not self.truth.holds(action.precondition):
            facts |= {fact for fact, _ in literals(action.precondition)}
            facts = frozenset(filter(self.scene.exclusion.is_about_the_robot, facts))
        return self._report(sorted(facts))

    def _report(self, facts: Iterable[Fact]) -> list[str]:
        """Return the true state of these facts, after the kinds of any hidden thing in them."""
        found = [self._state_of(key) for fact in facts for key in subjects_of(fact)]
        seen = dict.fromkeys(thing for fact, value in found if value for thing in fact.args)
        hidden = self._world.hidden_things
        kinds = (Member(thing, kind) for thing in seen for kind in hidden.get(thing, ()))
        return [*map(str, kinds), *map(str, found)]

    def _state_of(self, fact: Fact) -> Literal:
        if not isinstance(fact, Reading) or fact not in self.truth.true:
            return Literal(fact, fact in self.truth.true)
        value = self.truth.readings.get(fact)
        exact = self._poses[fact] if value is None else Comparison.of(fact, "==", value)
        return Literal(exact, True)

    def _keep_poses(self, facts: Iterable[Fact]) -> None:
        self._poses.update((fact.left, fact) for fact in facts if isinstance(fact, Comparison))

    def _precondition_failure(self, action: Action) -> Outcome | None:
        """Fail an impossible action, with a code of the domain if one tells the true cause."""
        if self.truth.holds(action.precondition):
            is_shut_out = travel.no_route(action, self.scene, self.truth)
            return Outcome(next(iter(action.skill.failures), IMPOSSIBLE)) if is_shut_out else None
        for code in action.skill.failures:
            cases = (case for case in action.lessons(code) if self.truth.holds(case.when))
            lessons = [literal for case in cases for literal in case.literals]
            if lessons and all(map(self.truth.holds, lessons)):
                return Outcome(code)
        return Outcome(IMPOSSIBLE, "things are not as the robot believed")

    def _advance_processes(self) -> None:
        """End each process that is due, and drop each whose condition no longer holds."""
        for process, end in sorted(self._processes.items(), key=lambda item: item[1]):
            if not self.truth.holds(process.when):
                del self._processes[process]
            elif self.clock.now() >= end:
                del self._processes[process]
                self.truth = self.truth.learn(self.truth.worked_out(process.effects))

    def _take_what_was_told(self) -> None:
        while self._told:
            things, facts = self._told.popleft()
            if things:
                self.scene = self.scene.with_things(things)
                self.truth = replace(self.truth, exclusion=self.scene.exclusion)
            told = [Literal(*self.scene.vocabulary.literal(text)) for text in facts]
            self.truth = self.truth.learn(told)
            self._keep_poses(fact for fact, _ in told)

    def _apply_due_changes(self) -> None:
        self._take_what_was_told()
        self._advance_processes()
        while self._moves:
            self.truth = self.truth.learn([Literal(self._moves.popleft(), True)])
        for change in list(self._changes):
            if self._actions_ended >= change.after and (now := self.clock.now()) >= change.time:
                self._changes.remove(change)
                if change.every:
                    self._changes.append(replace(change, time=now + change.every))
                    self.clock.alarm(now + change.every)
                if self.truth.holds(self.scene.formula(change.when)):
                    self._apply(change)

    def _apply(self, change: Change) -> None:
        values = dict(change.values)
        for reading, amount in change.additions.items():
            if isinstance(value := self.truth.readings.get(reading), int | float):
                values[Comparison.of(reading, "==", round(value + amount, 9))] = True
        self.truth = self.truth.learn(_literals(values))
        self._keep_poses(values)
        # What is live is reported at once, or a short press would be over before the next look.
        self._seen += self._report(f for f in values if change.seen or f in self.scene.live)


def true_state(scene: Scene, world: World) -> Belief:
    """Return a world's true state. What the robot is unsure of is false, unless `hidden` has it."""
    return Belief(scene.exclusion).learn(_literals(world.facts)).learn(_literals(world.hidden))


def _literals(values: Values) -> list[Literal]:
    return [Literal(fact, value) for fact, value in values.items()]
