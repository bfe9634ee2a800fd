"""The goals that a task has reached so far, and which of them must still hold at its end."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import dropwhile, takewhile
from typing import NamedTuple

from bt_llm.language import trees
from bt_llm.language.conditions import Atom, Condition, Known, Not
from bt_llm.language.conditions.facts import is_plain_fact, is_worked_out, readings_of
from bt_llm.language.trees import Node
from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.search.end_states import EndStates
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import (
    Formula,
    IsKnown,
    Literal,
    all_of,
    condition_of,
    conjuncts,
    literals,
)
from bt_llm.reasoning.state.scene import Scene

# Where a node stands: each node above it, from the root down, with the index of the child taken.
Lineage = tuple[tuple[Node, int], ...]


class ReachedGoal(NamedTuple):
    """An outermost `achieve` that succeeded, or an effect of a `do` outside any."""

    condition: Condition
    lineage: Lineage
    is_binding: bool  # otherwise it need not last, though it still overrules earlier goals


class GoalPart(NamedTuple):
    """One of the conditions that a goal joins by `and` or `all`."""

    formula: Formula
    goal: ReachedGoal

    @property
    def condition(self) -> Condition:
        """The part itself if it is one fact, and else its whole goal."""
        if isinstance(self.formula, Literal):
            return condition_of(self.formula)
        return self.goal.condition

    def __str__(self) -> str:
        return str(self.formula if isinstance(self.formula, Literal) else self.goal.condition)


class Commitments:
    """The goals in the order in which they were last reached. The gate and a run each keep one."""

    def __init__(self) -> None:
        self._goals: dict[Condition, ReachedGoal] = {}
        self._since_last_action: set[Condition] = set()
        self.waived: frozenset[Formula] = frozenset()  # parts of goals that need not last after all

    def __bool__(self) -> bool:
        return bool(self._goals)

    def clear(self) -> None:
        """Forget every goal."""
        self._goals.clear()

    def reached(self) -> tuple[tuple[Condition, bool], ...]:
        """Return every goal in order, with whether it must last."""
        return tuple((goal.condition, goal.is_binding) for goal in self._goals.values())

    def binding(self) -> list[ReachedGoal]:
        """Return the goals that must last."""
        return [goal for goal in self._goals.values() if goal.is_binding]

    def copy(self) -> Commitments:
        """Return a copy that can change on its own."""
        other = Commitments()
        other._goals, other._since_last_action = self._goals.copy(), self._since_last_action.copy()
        other.waived = self.waived
        return other

    def add(self, condition: Condition, lineage: Lineage, *, is_binding: bool = True) -> None:
        """Record a goal as reached. One within an interrupt's handler need not last."""
        is_binding = is_binding and not any(
            index and isinstance(node, trees.Interrupt) for node, index in lineage
        )
        earlier = self._goals.pop(condition, None)
        if earlier and earlier.is_binding:  # it binds until a node above both fails
            lineage, is_binding = _shared(earlier.lineage, lineage), True
        self._goals[condition] = ReachedGoal(condition, lineage, is_binding)
        self._since_last_action.add(condition)

    def add_effects(self, effects: Iterable[Literal], lineage: Lineage) -> None:
        """Record a `do`'s effects as goals. Of a reading, record only that it is known."""
        for fact, value in effects:
            if is_plain_fact(fact):
                self.add(Atom(*fact) if value else Not(Atom(*fact)), lineage)
            for reading in readings_of(fact):
                self.add(Known(Atom(*reading)), lineage)

    def action_started(self) -> None:
        """Record that an action has started: the places in earlier goals were only to visit."""
        self._since_last_action.clear()

    def release(self, node: Node) -> None:
        """Let the goals below a failed node lapse, except those of its clean-ups."""
        for goal in self.binding():
            below = list(dropwhile(lambda step: step[0] is not node, goal.lineage))
            if below and not any(index and isinstance(x, trees.Finally) for x, index in below):
                self._goals[goal.condition] = goal._replace(is_binding=False)

    def holding(self, scene: Scene, belief: Belief) -> list[GoalPart]:
        """Return the parts that must last and are true."""
        return [part for part in self._parts(scene, at_the_end=False) if belief.holds(part.formula)]

    def broken(self, scene: Scene, belief: Belief) -> list[GoalPart]:
        """Return the parts that must hold at the end and do not, unless a later goal overrules."""
        parts = self._parts(scene, at_the_end=True)
        unmet = (part for part in parts if not belief.holds(part.formula))
        return [part for part in unmet if not self._is_overruled(part, scene, belief)]

    def _parts(self, scene: Scene, at_the_end: bool) -> Iterator[GoalPart]:
        for goal in self.binding():
            checkpoint()
            is_last = at_the_end and goal.condition in self._since_last_action
            for formula in conjuncts(scene.formula(goal.condition)):
                can_last = formula not in self.waived and _can_last(formula, scene)
                if can_last and (is_last or not is_a_visit(formula, scene)):
                    yield GoalPart(formula, goal)

    def _is_overruled(self, part: GoalPart, scene: Scene, belief: Belief) -> bool:
        newer = takewhile(lambda goal: goal is not part.goal, reversed(self._goals.values()))
        later = [
            scene.formula(goal.condition)
            for goal in newer
            if not _are_concurrent(goal.lineage, part.goal.lineage)
        ]
        still_true = all_of(x for each in later for x in conjuncts(each) if belief.holds(x))
        return any(overrules(each, part.formula, scene, belief) for each in (*later, still_true))


def overrules(later: Formula, earlier: Formula, scene: Scene, belief: Belief) -> bool:
    """Return whether the later goal contradicts the earlier, resets its reading or moves its load.

    The last is for "pick up a drink, then put a drink on the table", which means the same drink.
    """
    named = {fact for fact, _ in literals(later)}
    readings = {reading for fact in named for reading in readings_of(fact)}
    if any(readings.intersection(readings_of(fact)) for fact, _ in literals(earlier)):
        return True
    is_held = scene.exclusion.is_held
    if all(value and is_held(fact) for fact, value in literals(earlier)):
        excluded = {rival for fact, _ in literals(earlier) for rival in belief.excluded_by(fact)}
        if not all(map(is_held, excluded & named)):
            return True
    return EndStates(all_of([earlier, later]), belief, achievers=None).is_impossible()


def effects_of(action: Action, before: Belief) -> list[Literal]:
    """Return the effects that an action is known to have, if it succeeds from this belief.

    A value that is worked out is only an estimate, and so is not among them.
    """
    cases = (case for case in action.effects if before.holds(case.when))
    return [x for case in cases for x in case.literals if not is_worked_out(x.fact)]


def literals_set_by(step: Node, scene: Scene) -> Collection[Literal]:
    """Return the possible effects of a `do`, or the literals in the goal of an `achieve`."""
    if isinstance(step, trees.Do):
        return [x for case in scene.action(step.skill, step.args).effects for x in case.literals]
    return literals(scene.formula(step.condition)) if isinstance(step, trees.Achieve) else ()


def would_bring_about(step: Node, literal: Literal, scene: Scene) -> bool:
    """Return whether a step has this literal among its effects, or in its goal."""
    return literal in literals_set_by(step, scene)


def conditions_over(lineage: Lineage) -> Iterator[Condition]:
    """Yield the conditions of the guards and reactive checks above a node."""
    for node, index in lineage:
        if isinstance(node, trees.Guard):
            yield node.condition
        elif isinstance(node, trees.Sequence) and node.reactive:
            checks = (each for each in node.children[:index] if isinstance(each, trees.Check))
            yield from (check.condition for check in checks)


def interrupts_over(lineage: Lineage) -> Iterator[Condition]:
    """Yield the negated condition of each interrupt that could suspend a node."""
    for node, index in lineage:
        if isinstance(node, trees.Interrupt) and index == 0:
            yield opposite(node.condition)


def opposite(condition: Condition) -> Condition:
    """Return the negated condition, without a double `not`."""
    return condition.operand if isinstance(condition, Not) else Not(condition)


def _can_last(formula: Formula, scene: Scene) -> bool:
    """Return whether a goal can be asked to last: not one about knowing, or about a consumable."""
    readings = (reading for fact, _ in literals(formula) for reading in readings_of(fact))
    quantities = scene.domain.quantities
    return not _is_about_knowing(formula) and not any(
        quantities[reading.predicate].is_consumable for reading in readings
    )


def _is_about_knowing(formula: Formula) -> bool:
    if isinstance(formula, Literal | IsKnown):
        return isinstance(formula, IsKnown)
    return any(map(_is_about_knowing, formula.parts))


def is_a_visit(formula: Formula, scene: Scene) -> bool:
    """Return whether a goal says where the robot is, which need hold only until its next action."""
    return any(scene.exclusion.is_robot_position(fact) for fact, _ in literals(formula))


def _shared(one: Lineage, other: Lineage) -> Lineage:
    if one is other:
        return one
    pairs = takewhile(lambda pair: pair[0][0] is pair[1][0], zip(one, other, strict=False))
    return tuple(step for step, _ in pairs)


def _are_concurrent(one: Lineage, other: Lineage) -> bool:
    for (node, index), (other_node, other_index) in zip(one, other, strict=False):
        if node is not other_node or index != other_index:
            return node is other_node and isinstance(node, trees.Parallel)
    return False
